#include "engines/driver.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace eckart {

Outcome iterate(std::string_view stage, Index limit, const std::function<Step()>& step) {
    Outcome outcome;
    double greatest_change = 0;
    double fraction = 0;
    while (!outcome.converged && outcome.steps < limit) {
        poll_cancellation();
        const Step last = step();
        ++outcome.steps;
        outcome.loss = last.loss;
        outcome.converged = last.change <= last.tolerance;
        fraction =
            std::max(fraction, static_cast<double>(outcome.steps) / static_cast<double>(limit));
        if (outcome.converged) {
            fraction = 1;
        } else if (std::isfinite(last.change) && last.tolerance > 0) {
            // Changes fall about geometrically, so their logarithm measures the way gone.
            greatest_change = std::max(greatest_change, last.change);
            fraction = std::max(fraction, std::log(greatest_change / last.change) /
                                              std::log(greatest_change / last.tolerance));
        }
        report_progress({stage, outcome.steps, last.loss, fraction});
    }
    return outcome;
}

void record(Report& report, const Outcome& outcome, std::string_view option) {
    report.n_iter = outcome.steps;
    report.converged = outcome.converged;
    if (!outcome.converged) {
        report.warnings.push_back(
            fmt::format("stopped after {} iterations without converging; raise {} to go on",
                        outcome.steps, option));
    }
}

Step LossWindow::step(double loss, double tol, double noise) {
    constexpr std::size_t width = 5;
    losses_.push_back(loss);
    if (losses_.size() <= width || tol == 0) {
        return {.loss = loss};
    }
    // Momentum can make the loss bounce, and one that has risen has not settled either.
    const double fall = losses_.front() - std::ranges::min(losses_);
    const double rise = loss - losses_.front() - 64 * noise;
    losses_.pop_front();
    return {loss, 2 * std::max(fall, rise), tol * std::abs(loss) + noise};
}

}  // namespace eckart
