#include "methods/centres/repair.hpp"

#include <numeric>

#include "engines/operators.hpp"

namespace eckart {
namespace {

/// For each cluster that is being split, sums the rows nearer its second half than its first.
template <Real T>
struct SplitPass {
    static constexpr std::string_view name = "split";
    /// Rows 2 s and 2 s + 1 are the halves of the cluster whose place is s; -1 is no place.
    const Matrix<T>& halves;
    const Vector<Label>& places;
    const Vector<T>& origin;
    Rows<Label> labels;

    /// The weighted sums of x - origin, and then the weight.
    Sum<Matrix<double>> operator()(const Block<T>& block) const {
        const Index count = halves.rows() / 2;
        const View<const Label> label = block.part(labels);
        const ExactDistances<T> distance(block, view(halves));
        std::vector<Label> targets(block.rows);
        parallel_for(block.rows, grain_for(block.row_cost()), [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i) {
                const Label s = places[label(i, 0)];
                targets[i] = s >= 0 && distance(i, 2 * s + 1) < distance(i, 2 * s) ? s : -1;
            }
        });
        Matrix<double> sums = zeros<double>(count, block.cols + 1);
        parallel_for(count, ceil_div(count, thread_count()), [&](Range some) {
            for (Index i = 0; i < block.rows; ++i) {
                if (const Label s = targets[i]; s >= some.begin && s < some.end) {
                    add_row(block, i, origin, block.weight(i), &sums(s, 0));
                    sums(s, block.cols) += block.weight(i);
                }
            }
        });
        return {std::move(sums)};
    }
};

/// Ways to split clusters, best first.
template <Real T>
struct Splits {
    std::vector<Label> clusters;
    Matrix<T> halves;
    Vector<double> gains;
};

/// Takes one step of 2-means inside each of the `count` costliest clusters.
template <Real T>
Splits<T> try_splits(const Clusters<T>& clusters, const Costs<T>& costs, Index count) {
    const Index d = clusters.centres().cols();
    Splits<T> splits;
    std::ranges::copy_if(clusters.live(), std::back_inserter(splits.clusters),
                         [&](Label c) { return costs.squares[c] > 0; });
    std::ranges::stable_sort(splits.clusters,
                             [&](Label a, Label b) { return costs.costs[a] > costs.costs[b]; });
    count = std::min(count, std::ssize(splits.clusters));
    splits.clusters.resize(count);
    splits.halves = allocate<T>(2 * count, d);
    splits.gains.setZero(count);
    Vector<Label> places = Vector<Label>::Constant(clusters.centres().rows(), -1);
    for (Index s = 0; s < count; ++s) {
        const Label c = splits.clusters[s];
        places[c] = static_cast<Label>(s);
        // A row drawn by cost leans along the first principal axis, so the cut goes across it
        // through the centre. A row far out stands for a group of its own.
        const bool is_far = costs.squares[c] * clusters.weights()[c] > 9 * costs.costs[c];
        const auto centre = clusters.centres().row(c);
        splits.halves.row(2 * s) = centre + T(is_far ? 0 : 1) * (centre - costs.rows.row(c));
        splits.halves.row(2 * s + 1) = costs.rows.row(c);
    }
    const auto origin = clusters.origin().transpose().template cast<double>();
    if (count > 0) {
        const Matrix<double> second =
            clusters.source()
                .run(SplitPass<T>{splits.halves, places, clusters.origin(), clusters.labels()})
                .value;
        parallel_for(count, grain_for(4 * d), [&](Range some) {
            for (Index s = some.begin; s < some.end; ++s) {
                const Label c = splits.clusters[s];
                const double whole = clusters.weights()[c];
                const double part = second(s, d);
                if (part <= 0 || whole - part <= 1e-9 * whole) {
                    continue;
                }
                const auto sum = second.row(s).head(d);
                splits.halves.row(2 * s) =
                    ((clusters.sums().row(c) - sum) * (1 / (whole - part)) + origin)
                        .template cast<T>();
                splits.halves.row(2 * s + 1) = (sum * (1 / part) + origin).template cast<T>();
                splits.gains[s] = part * (whole - part) / whole *
                                  kernels::squared_distance(&splits.halves(2 * s, 0),
                                                            &splits.halves(2 * s + 1, 0), d);
            }
        });
    }
    return splits;
}

/// Splits up to `count` clusters, and returns how many.
template <Real T>
Index split_best(Clusters<T>& clusters, const Costs<T>& costs, Index count) {
    const Splits<T> splits = try_splits(clusters, costs, 2 * count);
    std::vector<Index> order(splits.clusters.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order,
                             [&](Index a, Index b) { return splits.gains[a] > splits.gains[b]; });
    Index done = 0;
    for (; done < std::min(count, std::ssize(order)) && splits.gains[order[done]] > 0; ++done) {
        const Index s = order[done];
        clusters.move(splits.clusters[s], splits.halves.row(2 * s).transpose());
        clusters.add(splits.halves.row(2 * s + 1).transpose());
    }
    return done;
}

/// Removes `count` centres, each by merging it with another or by leaving its rows to the rest.
template <Real T>
void remove_cheapest(Clusters<T>& clusters, Index count) {
    struct Removal {
        double cost;
        Label centre;
        Label partner;
        bool merges;
    };
    const Vector<double> gaps = clusters.assign_with_gaps();
    const std::vector<Label> live = clusters.live();
    const Vector<double> weights = clusters.weights();
    const Matrix<T>& centres = clusters.centres();
    std::vector<Removal> removals(live.size());
    parallel_for(std::ssize(live), grain_for(centres.size() / 8), [&](Range some) {
        for (Index s = some.begin; s < some.end; ++s) {
            const Label a = live[s];
            Removal& best = removals[s] = {infinity, a, a, true};
            for (const Label b : live) {
                if (b != a && weights[b] > 0) {
                    const double cost =
                        weights[a] * weights[b] / (weights[a] + weights[b]) *
                        kernels::squared_distance(&centres(a, 0), &centres(b, 0), centres.cols());
                    best = cost < best.cost ? Removal{cost, a, b, true} : best;
                }
            }
            best = gaps[a] < best.cost ? Removal{gaps[a], a, best.partner, false} : best;
        }
    });
    std::ranges::stable_sort(removals, {}, &Removal::cost);

    // Costs hold only while the neighbours stay, so a first sweep leaves those alone.
    enum State : std::uint8_t { untouched, neighbour, gone };
    std::vector<State> states(weights.size(), untouched);
    for (const State allowed : {untouched, neighbour}) {
        for (const auto& [cost, a, b, merges] : removals) {
            if (count == 0 || states[a] > allowed ||
                (allowed == untouched && states[b] != untouched)) {
                continue;
            }
            if (merges && states[b] == untouched && a != b) {
                const auto share = static_cast<T>(weights[a] / (weights[a] + weights[b]));
                clusters.move(
                    b, (centres.row(b) + share * (centres.row(a) - centres.row(b))).transpose());
            }
            clusters.remove(a);
            states[b] = std::max(states[b], neighbour);
            states[a] = gone;
            --count;
        }
    }
}

}  // namespace

template <Real T>
Matrix<T> repair(Clusters<T>& clusters, Seed seed) {
    const Index k = std::ssize(clusters.live());
    const LloydStop brief{.max_steps = 3, .gain = 1e-4, .momentum = true};
    const LloydStop settle{.max_steps = 20, .gain = 3e-5, .momentum = true};
    clusters.lloyd("settling", settle);
    Costs<T> costs = clusters.costs(Notable::drawn_by_cost, seed);
    Matrix<T> best = clusters.live_centres();
    double least = costs.costs.sum();
    Index breath = std::max(std::min<Index>(k / 2, 5), k / 8);
    // Rounds that gain little are tolerated the more often the cheaper they are.
    const double round_cost = product_cost(clusters.source()) * static_cast<double>(k);
    auto chances = static_cast<Index>(std::clamp(3e8 / round_cost, 1.0, 4.0));
    iterate("repairing", 16 + k / 4, [&] {
        const Index added = split_best(clusters, std::exchange(costs, {}), breath);
        if (added == 0) {
            return Step{least, 0, 0};
        }
        clusters.lloyd("settling", brief);
        remove_cheapest(clusters, added);
        clusters.lloyd("settling", settle);
        costs = clusters.costs(Notable::drawn_by_cost, ++seed);
        const double inertia = costs.costs.sum();
        if (inertia > least * (1 - 1e-3)) {
            breath = --chances > 0 ? ceil_div(breath, 2) : 0;
        }
        // The same partition under other numbers must not win by its rounding.
        if (inertia < least * (1 - 1e-6)) {
            least = inertia;
            best = clusters.live_centres();
        }
        return Step{least, static_cast<double>(breath), 0.5};
    });
    return best;
}

template Matrix<float> repair(Clusters<float>&, Seed);
template Matrix<double> repair(Clusters<double>&, Seed);

}  // namespace eckart
