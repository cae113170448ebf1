// Runs C++ work beside the interpreter.

#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>

#include <chrono>

#include "core/parallel.hpp"

namespace eckart::python {

namespace nb = nanobind;

/// Calls work() without the interpreter lock, in a scope that lets signal handlers run and sends
/// progress to `on_progress`. What either raises comes out of this call.
template <class Work>
auto unlocked(Work&& work, nb::handle on_progress = nb::none()) {
    using Clock = std::chrono::steady_clock;
    // Taking the lock may cost a switch interval of 5 ms, which a short call should not pay.
    const auto first_poll = Clock::now() + std::chrono::milliseconds(20);
    Context context;
    context.cancelled = [first_poll] {
        if (Clock::now() >= first_poll) {
            const nb::gil_scoped_acquire lock;
            if (PyErr_CheckSignals() != 0) {
                throw nb::python_error();
            }
        }
        return false;
    };
    if (!on_progress.is_none()) {
        context.on_progress = [on_progress](const Progress& progress) {
            const nb::gil_scoped_acquire lock;
            on_progress(progress.stage, progress.step, progress.loss);
        };
    }
    const nb::gil_scoped_release release;
    const Scope scope(context);
    return work();
}

}  // namespace eckart::python
