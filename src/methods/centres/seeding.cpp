#include "methods/centres/seeding.hpp"

#include <numeric>

#include "engines/sample.hpp"

namespace eckart {
namespace {

/// Turns each row's squared distance into its share: weight (per_square square + base[label]).
template <Real T>
struct SharesPass {
    static constexpr std::string_view name = "coreset_shares";
    double per_square;
    const Vector<double>& base;
    Rows<Label> labels;
    Rows<double> shares;

    void operator()(const Block<T>& block) const {
        const View<const Label> label = block.part(labels);
        const View<double> share = block.part(shares);
        parallel_for(block.rows, grain_for(4), [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i) {
                share(i, 0) = block.weight(i) * (per_square * share(i, 0) + base[label(i, 0)]);
            }
        });
    }
};

/// Draws each row with `rate` times its share, or its weight if there are no shares.
template <Real T>
struct SamplePass {
    static constexpr std::string_view name = "sample";
    double rate;
    Seed seed;
    Rows<double> shares;

    Drawn<T> operator()(const Block<T>& block) const {
        const View<const double> share = block.part(shares);
        return draw_rows<T>(block, seed, [&](Index i) {
            return rate * (share.rows > 0 ? share(i, 0) : block.weight(i));
        });
    }
};

/// Candidates for the next centres, with their distances to all rows from one product.
template <Real T>
class Pool {
public:
    explicit Pool(const Block<T>& block) : block_(block), running_(block.rows) {}

    /// Draws candidates in proportion to the costs. Returns false if those are all zero.
    bool fill(const Vector<T>& costs, Index count, Random& random) {
        std::inclusive_scan(costs.begin(), costs.end(), running_.begin(), std::plus(), 0.0);
        if (running_.back() == 0) {
            return false;
        }
        rows_.resize(count);
        drawn_at_.resize(count);
        for (Index c = 0; c < count; ++c) {
            const double draw = random.uniform() * running_.back();
            rows_[c] = std::ranges::lower_bound(running_, draw) - running_.begin();
            drawn_at_[c] = costs[rows_[c]];
        }
        squares_ = squared_distances_from(block_, rows_, 1e-2);
        next_ = 0;
        return true;
    }

    [[nodiscard]] bool is_spent() const { return next_ == std::ssize(rows_); }

    /// The next candidate, unless it is turned down because its cost has fallen since it was
    /// drawn. Those accepted follow the present costs exactly.
    std::optional<Index> offer(const Vector<T>& costs, Random& random) {
        const Index c = next_++;
        return random.uniform() * drawn_at_[c] < costs[rows_[c]] ? std::optional(c) : std::nullopt;
    }

    [[nodiscard]] Index row(Index candidate) const { return rows_[candidate]; }
    [[nodiscard]] auto squares(Index candidate) const {
        return squares_.row(candidate).transpose();
    }

private:
    const Block<T>& block_;
    std::vector<double> running_;
    std::vector<Index> rows_;
    std::vector<T> drawn_at_;
    Matrix<T> squares_;
    Index next_ = 0;
};

}  // namespace

Index seeding_size(Index k) { return 2048 + 16 * k; }

template <Real T>
Matrix<T> plus_plus(const Block<T>& block, Index k, Seed seed) {
    Random random(seed);
    const Index trials = 2 + static_cast<Index>(std::log(k));
    constexpr Index most = 64;
    const Vector<double> exact_weights = block.all_weights();
    const Vector<T> weights = (exact_weights / exact_weights.sum()).cast<T>();
    Pool<T> pool(block);
    pool.fill(weights, 1, random);
    Vector<T> costs = weights.cwiseProduct(pool.squares(pool.offer(weights, random).value_or(0)));
    Matrix<T> centres = allocate<T>(k, block.cols);
    block.copy_row(pool.row(0), &centres(0, 0));

    Vector<T> best_costs(block.rows);
    for (Index placed = 1; placed < k; ++placed) {
        T least = std::numeric_limits<T>::infinity();
        for (Index tried = 0; tried < trials;) {
            // Early centres change the costs most, so early pools are small.
            const Index wanted = std::min({most, 4 * trials * placed, 2 * trials * (k - placed)});
            if (pool.is_spent() && !pool.fill(costs, padded<T>(wanted), random)) {
                return padded_to<T>(centres.topRows(placed), k);
            }
            if (const std::optional<Index> candidate = pool.offer(costs, random)) {
                ++tried;
                const auto with = costs.cwiseMin(weights.cwiseProduct(pool.squares(*candidate)));
                if (const T total = with.sum(); total < least) {
                    least = total;
                    best_costs = with;
                    block.copy_row(pool.row(*candidate), &centres(placed, 0));
                }
            }
        }
        costs.swap(best_costs);
        report_progress(
            {"seeding", placed, least, static_cast<double>(placed + 1) / static_cast<double>(k)});
    }
    return centres;
}

template <Real T>
Coresets<T>::Coresets(Clusters<T>& clusters, const Moments& moments, Index k, Seed seed)
    : x_(clusters.source()), seed_(seed), shares_(x_.template make_rows<double>(1)) {
    const Index rough_size = held_size(x_, seeding_size(k) / 2, k);
    const double rate = static_cast<double>(rough_size) / moments.weight;
    Source<T> plain(x_.run(SamplePass<T>{rate, ~seed, {}}).data(x_.cols(), x_.is_sparse()));
    clusters.reset(plus_plus(plain.whole().value(), k, ~seed));
    clusters.assign();
    const double inertia = clusters.costs(Notable::none, 0, shares_).costs.sum();
    // Shares go a third each by distance, by cluster and by weight alone.
    const Vector<double>& sizes = clusters.weights();
    const auto filled = static_cast<double>((sizes.array() > 0).count());
    const Vector<double> base =
        (sizes.array() > 0).select(0.1 / (filled * sizes.array()) + 0.6 / moments.weight, 0);
    x_.run(SharesPass<T>{inertia > 0 ? 0.3 / inertia : 0, base, clusters.labels(), shares_});
}

template <Real T>
Data<T> Coresets<T>::sample(Index size, bool may_shelve) const {
    const SamplePass<T> pass{static_cast<double>(size), seed_, shares_};
    const auto shelf = may_shelve ? x_.executor().keep_sample() : nullptr;
    if (!shelf || size <= x_.most_sample_rows()) {
        return x_.run(pass).data(x_.cols(), x_.is_sparse());
    }
    x_.run_each(pass, [&](Drawn<T> drawn) {
        if (!drawn.weights.empty()) {
            shelf->append(std::move(drawn).data(x_.cols(), x_.is_sparse()));
        }
    });
    return shelf->finish();
}

#define ECKART_INSTANTIATE(T)   \
    template class Coresets<T>; \
    template Matrix<T> plus_plus(const Block<T>&, Index, Seed);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
