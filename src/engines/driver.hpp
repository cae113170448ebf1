#pragma once

// Stopping, restarts, progress and cancellation for every iterative method.

#include <deque>
#include <limits>

#include "core/parallel.hpp"
#include "core/random.hpp"

namespace eckart {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// What one step achieved. The loop has converged once change <= tolerance.
struct Step {
    double loss = 0;
    double change = infinity;
    double tolerance = 0;
};

struct Outcome {
    Index steps = 0;
    bool converged = false;
    /// After the last step.
    double loss = 0;
};

/// Takes steps until one converges or `limit` are done.
Outcome iterate(std::string_view stage, Index limit, const std::function<Step()>& step);

/// Records an outcome, with a warning if it stopped at the limit that `option` sets.
void record(Report& report, const Outcome& outcome, std::string_view option);

/// The fall of a loss in ten steps, judged by the last five so that no one slow step ends a fit.
class LossWindow {
public:
    /// The step that has this loss, and converges at a relative fall of `tol`, or at an absolute
    /// one of `noise`. A tol of zero never converges.
    Step step(double loss, double tol, double noise);

private:
    std::deque<double> losses_;
};

/// The run with the least `loss` among `starts`, each made from a seed of its own.
template <class Run>
auto best_of(Index starts, Seed seed, Run&& run) {
    auto best = run(Random(seed, 0).bits());
    for (Index start = 1; start < starts; ++start) {
        if (auto next = run(Random(seed, start).bits()); next.loss < best.loss) {
            best = std::move(next);
        }
    }
    return best;
}

}  // namespace eckart
