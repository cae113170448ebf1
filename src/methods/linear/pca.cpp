#include <fmt/core.h>

#include <eckart/linear/pca.hpp>

#include "engines/block_products.hpp"
#include "engines/checks.hpp"
#include "engines/operators.hpp"
#include "engines/svd.hpp"
#include "methods/linear/rank.hpp"
#include "methods/validate.hpp"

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
    const double freedom = found.moments.degrees_of_freedom();
    const double total = found.moments.scatter.sum();
    const Index left_out = std::min(x.rows(), x.cols()) - k;
    const double residual = found.rank() < k ? 0 : std::max(total - found.squares.sum(), 0.0);
    if (found.rank() < k && (options.whiten || options.n_components)) {
        found.report.warnings.push_back(
            fmt::format("X varies in only {} directions; the last {} components have no variance",
                        found.rank(), k - found.rank()));
    }
    PcaModel<T> model{
        .options = options,
        .components = std::move(found.axes),
        .mean = found.moments.mean.template cast<T>(),
        .explained_variance = (found.squares / freedom).template cast<T>(),
        .explained_variance_ratio = (found.squares / (total > 0 ? total : 1)).template cast<T>(),
        .singular_values = found.squares.cwiseSqrt().template cast<T>(),
        .noise_variance = left_out > 0 ? residual / freedom / static_cast<double>(left_out) : 0,
        .n_samples = x.rows()};
    return {std::move(model), std::move(found.report)};
}

template <Real T>
Rows<T> transform(const PcaModel<T>& model, const Data<T>& x, const Context& context) {
    validate_model(model);
    check_columns("X", x.cols(), model.components.cols());
    const Scope scope(context);
    const Vector<T>& variances = model.explained_variance;
    const double least = variances.size() > 0 ? variances.minCoeff() : 0;
    Source<T> source(x);
    if (!model.options.whiten) {
        return project(source, model.components, model.mean, 100 * least);
    }
    const Vector<T> scales = (variances.array() > 0).select(variances.array().rsqrt(), 0);
    return project<T>(source, scales.asDiagonal() * model.components, model.mean, 100 * least);
}

template <Real T>
Rows<T> inverse_transform(const PcaModel<T>& model, const Data<T>& scores, const Context& context) {
    validate_model(model);
    const Scope scope(context);
    if (!model.options.whiten) {
        return reconstruct(scores, model.components, model.mean);
    }
    return reconstruct<T>(
        scores, model.explained_variance.cwiseSqrt().asDiagonal() * model.components, model.mean);
}

#define ECKART_INSTANTIATE(T)                                                       \
    template PcaResult<T> fit(const Data<T>&, const PcaOptions&, const Context&);   \
    template Rows<T> transform(const PcaModel<T>&, const Data<T>&, const Context&); \
    template Rows<T> inverse_transform(const PcaModel<T>&, const Data<T>&, const Context&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
