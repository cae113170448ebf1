#pragma once

// Calls into libraries that thread by themselves and cannot be cancelled.

#include <functional>

namespace eckart {

/// Runs work here, with OpenMP held to one thread.
void run_serial(const std::function<void()>& work);

/// Runs work with the scope's threads, while this thread watches for cancellation. If that comes,
/// the work is left to finish by itself, so it must own all that it touches.
void run_abandonable(std::function<void()> work);

}  // namespace eckart
