#include <eckart/linear/pca.hpp>

#include "methods/linear/principal.hpp"
#include "methods/linear/rank.hpp"

namespace eckart {
namespace {

SvdRequest request_for(const PcaOptions& options) {
    SvdRequest request{.centre = true,
                       .tol = options.tol,
                       .oversamples = options.n_oversamples,
                       .seed = options.random_state};
    switch (options.svd_solver) {
        case PcaSolver::full:
        case PcaSolver::covariance_eigh:
            request.route = SvdRoute::direct;
            break;
        case PcaSolver::randomized:
            request.power_steps = options.iterated_power;
            [[fallthrough]];
        case PcaSolver::arpack:
            request.route = SvdRoute::krylov;
            break;
        case PcaSolver::automatic:
            break;
    }
    return request;
}

template <Real T>
Svd<T> truncated(Svd<T> all, Index count) {
    all.squares.conservativeResize(count);
    all.axes.conservativeResize(count, Eigen::NoChange);
    return all;
}

/// The fewest components that hold more than a fraction of the variance.
template <Real T>
Svd<T> svd_to_fraction(Source<T>& x, SvdRequest request, double fraction) {
    const Index most = std::min(x.rows(), x.cols());
    for (Index count = 32;; count *= 3) {
        request.count = std::min(count, most);
        request.count = is_direct(x, request) ? most : request.count;
        Svd<T> found = svd(x, request);
        const Index needed =
            rank_by_fraction(found.squares, fraction * found.moments.scatter.sum());
        if (needed <= request.count || found.rank() < request.count || request.count == most) {
            const Index kept = std::clamp<Index>(found.rank(), 1, needed);
            return truncated(std::move(found), kept);
        }
    }
}

template <Real T>
Svd<T> principal_axes(Source<T>& x, const PcaOptions& options) {
    SvdRequest request = request_for(options);
    const auto wanted = options.n_components.value_or(std::min(x.rows(), x.cols()));
    if (const auto* fraction = std::get_if<double>(&wanted)) {
        return svd_to_fraction(x, request, *fraction);
    }
    if (const auto* count = std::get_if<Index>(&wanted)) {
        check_component_count(x, *count);
        request.count = *count;
        return svd(x, request);
    }
    if (x.rows() < x.cols()) {
        throw InvalidInput(fmt::format(
            "n_components='mle' is only supported if n_samples >= n_features, but X is {} x {}",
            x.rows(), x.cols()));
    }
    request.count = x.cols();
    Svd<T> all = svd(x, request);
    const Index count = rank_by_minka(all.squares, all.moments);
    return truncated(std::move(all), count);
}

}  // namespace

template <Real T>
PcaResult<T> fit(const Data<T>& x, const PcaOptions& options, const Context& context) {
    validate_options(options);
    const Scope scope(context);
    Source<T> source(x);
    Svd<T> found = principal_axes(source, options);
    if (found.moments.count < 2) {
        throw InvalidInput("X has 1 sample with weight, and a variance needs at least 2");
    }

    const Index k = found.squares.size();
    if (found.rank() < k && (options.whiten || options.n_components)) {
        found.report.warnings.push_back(
            fmt::format("X varies in only {} directions; the last {} components have no variance",
                        found.rank(), k - found.rank()));
    }
    PcaModel<T> model;
    model.options = options;
    model.mean = found.moments.mean.template cast<T>();
    set_variances(model, found.squares, found.moments);
    model.singular_values = found.squares.cwiseSqrt().template cast<T>();
    model.noise_variance =
        noise_variance(found, found.moments.scatter.sum(), std::min(x.rows(), x.cols()),
                       found.moments.degrees_of_freedom());
    model.n_samples = x.rows();
    model.components = std::move(found.axes);
    return {std::move(model), std::move(found.report)};
}

template <Real T>
Rows<T> transform(const PcaModel<T>& model, const Data<T>& x, const Context& context) {
    return principal_scores(model, x, context);
}

template <Real T>
Rows<T> inverse_transform(const PcaModel<T>& model, const Data<T>& scores, const Context& context) {
    return principal_rows(model, scores, context);
}

#define ECKART_INSTANTIATE(T)                                                       \
    template PcaResult<T> fit(const Data<T>&, const PcaOptions&, const Context&);   \
    template Rows<T> transform(const PcaModel<T>&, const Data<T>&, const Context&); \
    template Rows<T> inverse_transform(const PcaModel<T>&, const Data<T>&, const Context&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
