#include "core/parallel.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>

namespace eckart {
namespace {

using Clock = std::chrono::steady_clock;

// Polling may take Python's interpreter lock, so it is rationed.
constexpr auto poll_interval = std::chrono::milliseconds(50);

/// What the threads of one loop share: the first failure, which stops the rest.
class Team {
public:
    template <class Work>
    void attempt(Work&& work) noexcept;
    [[nodiscard]] bool failed() const { return failed_.load(std::memory_order_relaxed); }
    void rethrow() const {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

private:
    std::atomic<bool> failed_ = false;
    std::exception_ptr failure_;
};

thread_local const Context* current_context = nullptr;
thread_local const Team* current_team = nullptr;
thread_local Clock::time_point next_poll;

template <class Work>
void Team::attempt(Work&& work) noexcept {
    current_team = this;
    try {
        poll_cancellation();
        work();
    } catch (...) {
        if (!failed_.exchange(true)) {
            failure_ = std::current_exception();
        }
    }
    current_team = nullptr;
}

int threads_for(Index pieces) {
    // A forked child would wait forever for the parent's pool, so the pool goes before a fork.
    static std::once_flag registered;
    std::call_once(registered, [] {
        pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
    });
    // The team keeps its size from loop to loop: resizing it costs more than an idle thread.
    return pieces > 1 ? thread_count() : 1;
}

}  // namespace

Scope::Scope(const Context& context) : context_(context), outer_(current_context) {
    if (context.threads && *context.threads < 1) {
        throw InvalidOption(fmt::format("threads is {}; use at least 1", *context.threads));
    }
    if (outer_ == nullptr) {
        next_poll = {};
    } else {
        context_.threads = context.threads ? context.threads : outer_->threads;
        context_.cancelled = context.cancelled ? context.cancelled : outer_->cancelled;
        context_.on_progress = context.on_progress ? context.on_progress : outer_->on_progress;
    }
    current_context = &context_;
}

Scope::~Scope() { current_context = outer_; }

int thread_count() {
    if (omp_in_parallel() != 0) {
        return 1;
    }
    const bool chosen = current_context != nullptr && current_context->threads;
    return chosen ? *current_context->threads : omp_get_max_threads();
}

void poll_cancellation() {
    if (current_team != nullptr && current_team->failed()) {
        throw Interrupted();
    }
    if (current_context == nullptr || !current_context->cancelled) {
        return;
    }
    if (const auto now = Clock::now(); now >= next_poll) {
        next_poll = now + poll_interval;
        if (current_context->cancelled()) {
            throw Interrupted();
        }
    }
}

void report_progress(const Progress& progress) {
    if (current_context != nullptr && current_context->on_progress) {
        current_context->on_progress(progress);
    }
}

void parallel_for(Index count, Index grain, const std::function<void(Range)>& body) {
    const Index pieces = ceil_div(count, grain);
    const int threads = threads_for(pieces);
    if (threads == 1) {
        for_pieces({0, count}, grain, body);
        return;
    }
    Team team;
    const Index run = std::max<Index>(1, pieces / (Index{32} * threads));
#pragma omp parallel for schedule(dynamic, run) num_threads(threads)
    for (Index piece = 0; piece < pieces; ++piece) {
        if (!team.failed()) {
            team.attempt([&] { body({piece * grain, std::min(count, (piece + 1) * grain)}); });
        }
    }
    team.rethrow();
}

void detail::ordered_for(Index pieces, const std::function<void(Index)>& map,
                         const std::function<void(Index)>& merge) {
    const int threads = threads_for(pieces);
    if (threads == 1) {
        for_pieces({0, pieces}, 1, [&](Range piece) {
            map(piece.begin);
            merge(piece.begin);
        });
        return;
    }
    Team team;
    // Whoever completes the next piece in order merges it, so no thread waits on a slower one
    // until it is a few pieces ahead.
    std::mutex merging;
    std::vector<bool> is_mapped(pieces);
    std::atomic<Index> merged = 0;
    std::atomic<Index> next = 0;
#pragma omp parallel num_threads(threads)
    team.attempt([&] {
        for (Index piece = next++; piece < pieces; piece = next++) {
            for (poll_cancellation(); piece >= merged + Index{3} * threads; poll_cancellation()) {
                std::this_thread::yield();
            }
            map(piece);
            const std::scoped_lock lock(merging);
            for (is_mapped[piece] = true; merged < pieces && is_mapped[merged]; ++merged) {
                merge(merged);
            }
        }
    });
    team.rethrow();
}

}  // namespace eckart
