#include "methods/centres/clusters.hpp"

#include <numeric>

namespace eckart {
namespace {

template <Real T>
struct CostsPass {
    static constexpr std::string_view name = "cluster_costs";
    const Matrix<T>& centres;
    Notable notable;
    Seed seed;
    Rows<Label> labels;
    Rows<double> row_squares;

    struct Piece {
        Vector<double> costs;
        /// Each cluster's greatest key, and the row that has it.
        std::vector<std::pair<double, Index>> leaders;

        void merge(const Piece& later) {
            costs += later.costs;
            for (std::size_t c = 0; c < leaders.size(); ++c) {
                leaders[c] =
                    later.leaders[c].first > leaders[c].first ? later.leaders[c] : leaders[c];
            }
        }
    };

    /// The greatest of cost / (an exponential draw) falls on a row in proportion to its cost.
    [[nodiscard]] double key(double cost, Index row, double to_beat) const {
        if (notable == Notable::costliest) {
            return cost;
        }
        const double draw = Random(seed, row).uniform();
        return cost > to_beat * draw ? cost / -std::log1p(-draw) : 0;
    }

    Costs<T> operator()(const Block<T>& block) const {
        const Index k = centres.rows();
        const Index kept = notable == Notable::none ? 0 : k;
        const View<const Label> label = block.part(labels);
        const View<double> out = block.part(row_squares);
        const ExactDistances<T> distance(block, view(centres));
        const auto over = [&](Range rows) {
            Piece piece{Vector<double>::Zero(k), std::vector<std::pair<double, Index>>(kept)};
            for (Index i = rows.begin; i < rows.end; ++i) {
                const Label c = label(i, 0);
                const double square = distance(i, c);
                const double cost = block.weight(i) * square;
                piece.costs[c] += cost;
                if (out.rows > 0) {
                    out(i, 0) = square;
                }
                if (kept > 0) {
                    const double value = key(cost, block.first_row + i, piece.leaders[c].first);
                    if (value > piece.leaders[c].first) {
                        piece.leaders[c] = {value, i};
                    }
                }
            }
            return piece;
        };
        Piece all = reduce(block.rows, grain_for(block.row_cost()), over, merge_stats);
        Costs<T> result{std::move(all.costs), Vector<double>::Zero(kept),
                        Vector<double>::Zero(kept), allocate<T>(kept, block.cols)};
        for (Index c = 0; c < kept; ++c) {
            const auto [value, i] = all.leaders[c];
            result.keys[c] = value;
            result.squares[c] = value > 0 ? distance(i, c) : 0;
            block.copy_row(i, &result.rows(c, 0));
        }
        return result;
    }
};

}  // namespace

template <Real T>
void Costs<T>::merge(const Costs& other) {
    costs += other.costs;
    for (Index c = 0; c < keys.size(); ++c) {
        if (other.keys[c] > keys[c]) {
            keys[c] = other.keys[c];
            squares[c] = other.squares[c];
            rows.row(c) = other.rows.row(c);
        }
    }
}

template <Real T>
Costs<T> costs_of(Source<T>& x, const Matrix<T>& centres, const Rows<Label>& labels,
                  Notable notable, Seed seed, const Rows<double>& row_squares) {
    return x.run(CostsPass<T>{centres, notable, seed, labels, row_squares});
}

template <Real T>
Clusters<T>::Clusters(Source<T>& x, const Moments& moments)
    : x_(x), nearest_(x, moments.mean, moments.scatter.sum() / moments.weight) {}

template <Real T>
Costs<T> Clusters<T>::costs(Notable notable, Seed seed, const Rows<double>& row_squares) {
    Costs<T> found = costs_of(x_, centres_, labels(), notable, seed, row_squares);
    estimate_ = measured_ = found.costs.sum();
    return found;
}

template <Real T>
void Clusters<T>::reset(Matrix<T> centres) {
    const Index k = centres.rows();
    // With as many centres as before the labels stand, and only the rows that change are summed.
    if (k != centres_.rows()) {
        nearest_.forget_labels();
        sums_ = zeros<double>(k, centres.cols());
        weights_.setZero(k);
        counts_.setZero(k);
        traffic_.setZero(k);
    }
    centres_ = std::move(centres);
    live_.resize(k);
    std::iota(live_.begin(), live_.end(), 0);
    is_off_.setOnes(k);
    estimate_ = measured_ = 0;
    drift_.resize(0);
}

template <Real T>
Label Clusters<T>::add(const Vector<T>& centre) {
    Label number = 0;
    while (number < std::ssize(live_) && live_[number] == number) {
        ++number;
    }
    if (number == centres_.rows()) {
        const Index room = number + 1 + number / 8;
        centres_.conservativeResizeLike(Matrix<T>::Zero(room, centres_.cols()));
        sums_.conservativeResizeLike(Matrix<double>::Zero(room, centres_.cols()));
        weights_.conservativeResizeLike(Vector<double>::Zero(room));
        counts_.conservativeResizeLike(Vector<Index>::Zero(room));
        traffic_.conservativeResizeLike(Vector<double>::Zero(room));
        is_off_.conservativeResizeLike(Vector<std::uint8_t>::Zero(room));
    }
    live_.insert(live_.begin() + number, number);
    move(number, centre);
    return number;
}

template <Real T>
void Clusters<T>::remove(Label centre) {
    std::erase(live_, centre);
    drift_.resize(0);
}

template <Real T>
void Clusters<T>::move(Label centre, const Vector<T>& to) {
    centres_.row(centre) = to.transpose();
    is_off_[centre] = 1;
    drift_.resize(0);
}

template <Real T>
Tally Clusters<T>::run_assignment(bool with_gaps) {
    Tally tally = nearest_.assign(centres_, live_, drift_, with_gaps);
    drift_.setZero(centres_.rows());
    weights_ += tally.weights;
    counts_ += tally.counts;
    traffic_ += tally.traffic;
    parallel_for(centres_.rows(), grain_for(centres_.cols()), [&](Range some) {
        for (Index c = some.begin; c < some.end; ++c) {
            if (tally.traffic[c] > 0 && counts_[c] == 0) {
                sums_.row(c).setZero();
                weights_[c] = traffic_[c] = 0;
            } else if (tally.traffic[c] > 0) {
                sums_.row(c) += tally.sums.row(c);
                is_off_[c] = 1;
            }
        }
    });
    return tally;
}

template <Real T>
Index Clusters<T>::assign() {
    const Index moved = run_assignment(false).moved;
    // A light cluster that heavy rows have left is summed anew: their rounding would swamp it.
    if ((traffic_.array() > 1e5 * weights_.array()).any()) {
        nearest_.forget_labels();
        sums_.setZero();
        weights_.setZero();
        counts_.setZero();
        traffic_.setZero();
        run_assignment(false);
    }
    return moved;
}

template <Real T>
Vector<double> Clusters<T>::assign_with_gaps() {
    return run_assignment(true).gaps;
}

template <Real T>
typename Clusters<T>::Update Clusters<T>::move_to_means(double momentum, Matrix<T>& last_means) {
    Vector<double> shifts = Vector<double>::Zero(centres_.rows());
    parallel_for(std::ssize(live_), grain_for(2 * centres_.cols()), [&](Range some) {
        Vector<T> next(centres_.cols());
        Vector<T> way;
        for (Index s = some.begin; s < some.end; ++s) {
            const Label c = live_[s];
            if (is_off_[c] == 0 || counts_[c] == 0) {
                continue;
            }
            next = (sums_.row(c).transpose() * (1 / weights_[c]) + origin().template cast<double>())
                       .template cast<T>();
            shifts[c] = kernels::squared_distance(next.data(), &centres_(c, 0), next.size());
            drift_[c] = std::sqrt(shifts[c]);
            is_off_[c] = 0;
            if (last_means.rows() > 0) {
                way = next - last_means.row(c).transpose();
                last_means.row(c) = next.transpose();
                next += static_cast<T>(momentum) * way;
                drift_[c] =
                    std::sqrt(kernels::squared_distance(next.data(), &centres_(c, 0), next.size()));
                is_off_[c] = static_cast<std::uint8_t>(momentum > 0 && !way.isZero(0));
            }
            centres_.row(c) = next.transpose();
        }
    });
    return {shifts.sum(), shifts.dot(weights_)};
}

/// The scatter of the clusters' means about the origin: what the partition takes off the inertia.
template <Real T>
double Clusters<T>::between() const {
    return sum_over(std::ssize(live_), grain_for(centres_.cols()), [&](Range some) {
        double sum = 0;
        for (Index s = some.begin; s < some.end; ++s) {
            const Label c = live_[s];
            sum += counts_[c] > 0 ? kernels::squared_norm(&sums_(c, 0), sums_.cols()) / weights_[c]
                                  : 0;
        }
        return sum;
    });
}

template <Real T>
Index Clusters<T>::count_empty() const {
    return std::ranges::count_if(live_, [&](Label c) { return counts_[c] == 0; });
}

/// Moves empty centres to the costliest rows, one from each cluster. Returns whether any moved.
template <Real T>
bool Clusters<T>::refill_empty() {
    if (count_empty() == 0) {
        return false;
    }
    const Costs<T> found = costs(Notable::costliest);
    std::vector<Label> donors;
    for (const Label c : live_) {
        // A row that is off its centre only by the mean's rounding has nothing to gain.
        constexpr double rounding = std::same_as<T, float> ? 1e-14 : 1e-22;
        const double size = centres_.row(c).template cast<double>().squaredNorm();
        if (found.squares[c] >
            rounding * size + 1e-22 * origin().template cast<double>().squaredNorm()) {
            donors.push_back(c);
        }
    }
    std::ranges::stable_sort(donors,
                             [&](Label a, Label b) { return found.keys[a] > found.keys[b]; });
    auto donor = donors.begin();
    for (const Label c : live_) {
        if (counts_[c] == 0 && donor != donors.end()) {
            const Label from = *donor++;
            const Vector<T> row = found.rows.row(from).transpose();
            move(c, row);
            // The donor's centre is the mean of the rows that it keeps.
            const double weight = found.keys[from] / found.squares[from];
            if (counts_[from] > 1 && weights_[from] > weight) {
                const Vector<T> mean = centres_.row(from).transpose();
                move(from,
                     mean + static_cast<T>(weight / (weights_[from] - weight)) * (mean - row));
            }
        }
    }
    return !donors.empty();
}

template <Real T>
Outcome Clusters<T>::lloyd(std::string_view stage, const LloydStop& stop) {
    // Where the centres rival the data in size, carrying them on costs more than it saves.
    const bool coasts = stop.momentum && 4 * centres_.size() < x_.stored();
    Matrix<T> last_means = coasts ? centres_ : Matrix<T>();
    double run = 0;
    double explained = infinity;
    bool is_settled = false;
    const Outcome outcome = iterate(stage, stop.max_steps, [&] {
        const Index moved = assign();
        double rise = 0;
        if (coasts) {
            // Nesterov's momentum, begun again whenever the partition gets worse.
            const double now = between();
            rise = now - std::exchange(explained, now);
            run = moved > 0 && rise > 0 ? run + 1 : 0;
        }
        const Update update = move_to_means(std::min(run / (run + 2), 0.9), last_means);
        if (refill_empty()) {
            return Step{.loss = estimate_};
        }
        is_settled = update.shift == 0 && run == 0;
        const double gain = std::max(update.gain, rise);
        // Gains are counted off a measured inertia, as a sum of squares would cancel.
        estimate_ -= gain;
        if (stop.gain == 0 || is_settled) {
            return Step{update.shift, update.shift, stop.shift};
        }
        if (estimate_ <= measured_ / 2) {
            inertia();
        }
        return Step{estimate_, gain, stop.gain * estimate_};
    });
    if (!is_settled) {
        assign();
    }
    return outcome;
}

#define ECKART_INSTANTIATE(T)                                                                   \
    template struct Costs<T>;                                                                   \
    template Costs<T> costs_of(Source<T>&, const Matrix<T>&, const Rows<Label>&, Notable, Seed, \
                               const Rows<double>&);                                            \
    template class Clusters<T>;
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
