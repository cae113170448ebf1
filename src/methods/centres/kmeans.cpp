#include <fmt/format.h>

#include <eckart/centres/kmeans.hpp>

#include "engines/block_products.hpp"
#include "engines/checks.hpp"
#include "engines/operators.hpp"
#include "engines/sample.hpp"
#include "engines/svd.hpp"
#include "methods/centres/repair.hpp"
#include "methods/centres/seeding.hpp"
#include "methods/validate.hpp"

namespace eckart {
namespace {

template <Real T>
struct Run {
    double loss = 0;
    Matrix<T> centres;
    Rows<Label> labels;
    Outcome outcome;
    Index empty = 0;
};

template <Real T>
void check_cluster_count(const Data<T>& x, Index k) {
    if (k > x.rows()) {
        throw InvalidInput(fmt::format("n_clusters is {} but X has n_samples={}; use at most {}", k,
                                       x.rows(), x.rows()));
    }
}

/// Centres are held several times over, with their sums, and beside some rows for each.
template <Real T>
void check_room(const Data<T>& x, Index k) {
    const double per_cluster = static_cast<double>(x.cols()) * (32 + 7 * sizeof(T)) +
                               static_cast<double>(ceil_div(x.stored(), x.rows())) * 16 * sizeof(T);
    x.executor().require(static_cast<double>(k + 4) * per_cluster,
                         fmt::format("{} clusters of {} features", k, x.cols()));
}

/// The leading k - 1 principal components, or all that there are.
template <Real T>
Svd<T> leading_components(Source<T>& x, Index k, double tol, Seed seed) {
    const Index count = std::min({k - 1, x.rows(), x.cols()});
    return svd(x, {.count = count, .centre = true, .tol = tol, .seed = seed});
}

/// Clusters the leading principal scores, and returns those clusters' centres in the full space.
template <Real T, class Sample>
Matrix<T> pca_start(Source<T>& x, Sample&& sample, Index k, Seed seed) {
    const Svd<T> pca = leading_components(x, k, 1e-2, seed);
    const Vector<T> mean = pca.moments.mean.template cast<T>();
    if (pca.rank() == 0) {
        return mean.transpose().replicate(k, 1);
    }
    const Index count = pca.axes.rows();
    Matrix<T> centres(k, count);
    if (k == 2) {
        // Centres on either side of the mean split the rows by the sign of their first score.
        const auto spread = static_cast<T>(std::sqrt(pca.squares[0] / pca.moments.weight));
        centres << -spread, spread;
    } else {
        // The scores of a sample place the centres as well as those of all rows, and fit in memory.
        Source<T> some = sample(16 * seeding_size(k));
        const Block<T> block = some.whole().value();
        const Data<T> scores =
            weighted(dense(project(some, pca.axes, mean).matrix()), block.all_weights());
        const KMeansOptions options{.n_clusters = std::min(k, block.rows), .random_state = seed};
        centres = padded_to(fit(scores, options).model.cluster_centers, k);
    }
    // The rows nearest these points are those nearest in the scores; Lloyd then takes their means.
    return product<T>(view(centres), view(pca.axes)).rowwise() + mean.transpose();
}

template <Real T>
class KMeansFit {
public:
    KMeansFit(const Data<T>& x, const KMeansOptions& options)
        : x_(x), options_(options), k_(options.n_clusters), moments_(moments(x_)) {
        const auto* init = std::get_if<KMeansInit>(&options.init);
        is_guided_ = init != nullptr && *init != KMeansInit::random &&
                     options.algorithm == KMeansAlgorithm::automatic;
    }

    Run<T> run(Seed seed) {
        Clusters<T> clusters(x_, moments_);
        std::optional<Coresets<T>> coresets;
        const auto sample = [&](Index size, bool may_shelve = false) {
            if (x_.whole() && x_.rows() <= 3 * size) {
                return x_;
            }
            if (!coresets) {
                coresets.emplace(clusters, moments_, k_, seed);
            }
            return Source<T>(
                coresets->sample(may_shelve ? size : held_size(x_, size, k_), may_shelve));
        };
        Matrix<T> centres = start(sample, seed);

        // Most of the way is gone on samples, each several times the last, while rows are plenty.
        bool must_repair = options_.repair.value_or(is_guided_) && k_ > 1;
        const Index most = x_.executor().keep_sample() ? x_.rows() : x_.most_sample_rows();
        for (Index size = 4096 + 256 * k_; is_guided_ && 3 * size < x_.rows() && size <= most;
             size *= 6) {
            Source<T> some = sample(size, true);
            Clusters<T> rough(some, moments_);
            rough.reset(std::move(centres));
            if (std::exchange(must_repair, false)) {
                centres = repair(rough, seed);
            } else {
                rough.lloyd("settling", {.gain = 1e-6, .momentum = true});
                centres = rough.live_centres();
            }
        }
        if (must_repair) {
            clusters.reset(std::move(centres));
            centres = repair(clusters, seed);
        }
        clusters.reset(std::move(centres));
        if (is_guided_ && !options_.max_iter) {
            clusters.lloyd("settling", {.gain = 2e-7, .momentum = true});
        }
        const Outcome outcome = clusters.lloyd("k-means", final_stop());
        return {clusters.inertia(), clusters.live_centres(), clusters.labels(), outcome,
                clusters.count_empty()};
    }

private:
    template <class Sample>
    Matrix<T> start(Sample&& sample, Seed seed) {
        if (const auto* given = std::get_if<Matrix<double>>(&options_.init)) {
            return given->template cast<T>();
        }
        switch (std::get<KMeansInit>(options_.init)) {
            case KMeansInit::random:
                return padded_to(choose_rows(x_, k_, seed), k_);
            case KMeansInit::pca:
                return pca_start(x_, sample, k_, seed);
            case KMeansInit::plus_plus:
                break;
        }
        return plus_plus(sample(seeding_size(k_)).whole().value(), k_, seed);
    }

    [[nodiscard]] LloydStop final_stop() const {
        LloydStop stop;
        stop.max_steps = options_.max_iter.value_or(stop.max_steps);
        if (options_.tol) {
            stop.shift = *options_.tol * moments_.scatter.mean() / moments_.weight;
        } else {
            stop.gain = 1e-7;
        }
        return stop;
    }

    Source<T> x_;
    const KMeansOptions& options_;
    Index k_;
    Moments moments_;
    /// Whether the route from the start is ours to choose.
    bool is_guided_ = false;
};

Index count_starts(const KMeansOptions& options, Index cols, Report& report) {
    const auto* given = std::get_if<Matrix<double>>(&options.init);
    if (given == nullptr) {
        return options.n_init.value_or(
            std::get<KMeansInit>(options.init) == KMeansInit::random ? 10 : 1);
    }
    if (given->rows() != options.n_clusters || given->cols() != cols) {
        throw InvalidInput(
            fmt::format("The shape of the initial centers ({}, {}) does not match the number of "
                        "{}; init must be {} x {}",
                        given->rows(), given->cols(),
                        given->rows() != options.n_clusters ? "clusters" : "features of the data",
                        options.n_clusters, cols));
    }
    if (!given->allFinite()) {
        throw InvalidOption("init contains NaN or infinity");
    }
    if (options.n_init.value_or(1) > 1) {
        report.warnings.push_back(fmt::format(
            "init gives the centres, so there is one start and not n_init={}", *options.n_init));
    }
    return 1;
}

}  // namespace

template <Real T>
KMeansResult<T> fit(const Data<T>& x, const KMeansOptions& options, const Context& context) {
    validate_options(options);
    check_cluster_count(x, options.n_clusters);
    check_room(x, options.n_clusters);
    const Scope scope(context);
    Report report;
    report.solver = "lloyd";
    const Index starts = count_starts(options, x.cols(), report);
    KMeansFit<T> kmeans(x, options);
    Run<T> best =
        best_of(starts, options.random_state, [&](Seed seed) { return kmeans.run(seed); });
    record(report, best.outcome, "max_iter");
    if (best.empty > 0) {
        report.warnings.push_back(fmt::format(
            "only {} of the {} clusters have rows; X may have no more different rows than that",
            options.n_clusters - best.empty, options.n_clusters));
    }
    return {{options, std::move(best.centres), best.loss, best.outcome.steps},
            std::move(best.labels),
            std::move(report)};
}

template <Real T>
Rows<Label> predict(const KMeansModel<T>& model, const Data<T>& x, const Context& context) {
    validate_model(model);
    check_columns("X", x.cols(), model.cluster_centers.cols());
    const Scope scope(context);
    Source<T> source(x);
    return nearest_centres(source, model.cluster_centers);
}

template <Real T>
Rows<T> transform(const KMeansModel<T>& model, const Data<T>& x, const Context& context) {
    validate_model(model);
    check_columns("X", x.cols(), model.cluster_centers.cols());
    const Scope scope(context);
    Source<T> source(x);
    return distances(source, model.cluster_centers);
}

template <Real T>
double score(const KMeansModel<T>& model, const Data<T>& x, const Context& context) {
    const Scope scope(context);
    const Rows<Label> labels = predict(model, x);
    Source<T> source(x);
    return -costs_of(source, model.cluster_centers, labels).costs.sum();
}

template <Real T>
double lower_bound(const Data<T>& x, const KMeansOptions& options, const Context& context) {
    validate_options(options);
    check_cluster_count(x, options.n_clusters);
    const Scope scope(context);
    Source<T> source(x);
    const Svd<T> pca = leading_components(source, options.n_clusters, 0, options.random_state);
    const bool leaves_none = pca.rank() < options.n_clusters - 1 || pca.rank() == x.cols();
    return leaves_none ? 0 : std::max(pca.moments.scatter.sum() - pca.squares.sum(), 0.0);
}

#define ECKART_INSTANTIATE(T)                                                            \
    template KMeansResult<T> fit(const Data<T>&, const KMeansOptions&, const Context&);  \
    template Rows<Label> predict(const KMeansModel<T>&, const Data<T>&, const Context&); \
    template Rows<T> transform(const KMeansModel<T>&, const Data<T>&, const Context&);   \
    template double score(const KMeansModel<T>&, const Data<T>&, const Context&);        \
    template double lower_bound(const Data<T>&, const KMeansOptions&, const Context&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
