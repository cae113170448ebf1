#include "core/foreign.hpp"

#include <omp.h>

#include <future>
#include <mutex>

#include "core/parallel.hpp"

namespace eckart {

void run_serial(const std::function<void()>& work) {
    struct Restore {
        int threads = omp_get_max_threads();
        ~Restore() { omp_set_num_threads(threads); }
    } const restore;
    omp_set_num_threads(1);
    work();
}

void run_abandonable(std::function<void()> work) {
    auto done = std::async(std::launch::async, [work = std::move(work), threads = thread_count()] {
        omp_set_num_threads(threads);
        work();
    });
    try {
        while (done.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
            poll_cancellation();
        }
    } catch (...) {
        // Destroying these waits for them, so no library is unloaded under a running call.
        static std::vector<std::future<void>> abandoned;
        static std::mutex mutex;
        const std::scoped_lock lock(mutex);
        abandoned.push_back(std::move(done));
        throw;
    }
    done.get();
}

}  // namespace eckart
