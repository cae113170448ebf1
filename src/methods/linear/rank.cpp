#include "methods/linear/rank.hpp"

#include <cmath>
#include <numbers>

namespace eckart {

Index rank_by_fraction(const Vector<double>& squares, double goal) {
    Index count = 0;
    for (double sum = 0; count < squares.size() && sum + squares[count] <= goal; ++count) {
        sum += squares[count];
    }
    return count + 1;
}

Index rank_by_minka(const Vector<double>& squares, const Moments& moments) {
    using std::log;
    using std::numbers::pi;
    const Index p = squares.size();
    // Data that lies exactly in a subspace has infinite evidence for it.
    if (const Index rank = (squares.array() > 0).count(); rank < p || p == 1) {
        return std::max<Index>(rank, 1);
    }
    const double n = std::max(moments.weight, static_cast<double>(moments.count));
    const Vector<double> variance = squares / squares[0];
    // Tied values would make a gap, and with it the volume of the posterior, degenerate.
    const auto log_gap = [](double larger, double smaller) {
        return log(std::max(larger - smaller, 1e-12 * larger));
    };

    Index best = 1;
    double best_evidence = -std::numeric_limits<double>::infinity();
    double of_kept = 0;  // The terms that one more component only adds to.
    for (Index k = 1; k < p; ++k) {
        const Index i = k - 1;
        const double a = static_cast<double>(p - i) / 2;
        of_kept += std::lgamma(a) - a * log(pi) - log(2) - n / 2 * log(variance[i]);
        for (Index j = 0; j < p; ++j) {
            if (j != i) {
                of_kept -= (j > i ? log(n) + log_gap(variance[i], variance[j])
                                  : log_gap(1 / variance[i], 1 / variance[j])) /
                           2;
            }
        }
        const auto kept = static_cast<double>(k);
        const auto rest = static_cast<double>(p - k);
        const double noise = variance.tail(p - k).mean();
        const double parameters = static_cast<double>(p) * kept - kept * (kept + 1) / 2;
        double evidence = of_kept - n * rest / 2 * log(noise) +
                          (parameters + kept) / 2 * log(2 * pi) - kept / 2 * log(n);
        for (Index j = 0; j < k; ++j) {
            evidence -= rest / 2 * log_gap(1 / noise, 1 / variance[j]);
        }
        if (evidence > best_evidence) {
            best = k;
            best_evidence = evidence;
        }
    }
    return best;
}

}  // namespace eckart
