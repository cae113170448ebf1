#include "data/window.hpp"

#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <mutex>

#include "core/parallel.hpp"

namespace eckart {

/// A window as the signal handler sees it. Guards are reused but never freed, so that the handler
/// can walk their list without a lock.
struct Window::Guard {
    Guard* next = nullptr;
    std::atomic<bool> is_taken = true;
    std::atomic<bool> has_failed = false;
    std::atomic<std::byte*> start = nullptr;
    std::atomic<Index> size = 0;
};

namespace {

std::atomic<Window::Guard*> guards = nullptr;
struct sigaction earlier_action;

void on_bus_error(int signal, siginfo_t* fault, void* /*context*/) {
    const auto* address = static_cast<const std::byte*>(fault->si_addr);
    for (Window::Guard* guard = guards; guard != nullptr; guard = guard->next) {
        std::byte* start = guard->start;
        if (start != nullptr && address >= start && address < start + guard->size &&
            ::mmap(start, guard->size, PROT_READ | PROT_WRITE,
                   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
            guard->has_failed = true;
            return;
        }
    }
    ::sigaction(signal, &earlier_action, nullptr);
    ::raise(signal);
}

Window::Guard* take_guard() {
    static std::once_flag installed;
    std::call_once(installed, [] {
        struct sigaction action = {};
        action.sa_sigaction = on_bus_error;
        action.sa_flags = SA_SIGINFO;
        ::sigaction(SIGBUS, &action, &earlier_action);
    });
    for (Window::Guard* guard = guards; guard != nullptr; guard = guard->next) {
        if (!guard->is_taken.exchange(true)) {
            guard->has_failed = false;
            return guard;
        }
    }
    auto* guard = new Window::Guard{.next = guards};
    while (!guards.compare_exchange_weak(guard->next, guard)) {
    }
    return guard;
}

}  // namespace

Window::Window(std::shared_ptr<const File> file) : file_(std::move(file)), guard_(take_guard()) {}

Window::~Window() {
    close();
    guard_->is_taken = false;
}

void Window::close() {
    guard_->start = nullptr;
    mapping_.reset();
}

std::byte* Window::show(Index offset, Index size) {
    if (!mapping_ || offset < begin_ || offset + size > end_) {
        close();
        begin_ = offset / huge_page_bytes * huge_page_bytes;
        end_ = round_up(offset + std::max<Index>(size, 1), huge_page_bytes);
        shown_size_ = size;
        mapping_ = file_->map(begin_, end_ - begin_);
        guard_->size = end_ - begin_;
        guard_->start = mapping_.get();
    }
    return mapping_.get() + (offset - begin_);
}

void Window::check() const {
    if (guard_->has_failed) {
        file_->fail(EIO);
    }
}

std::function<void()> Window::prefetch() const {
    return [file = file_, offset = end_, size = shown_size_] { file->load(offset, size); };
}

}  // namespace eckart
