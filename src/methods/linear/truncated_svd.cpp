#include <fmt/format.h>

#include <eckart/linear/truncated_svd.hpp>

#include "engines/block_products.hpp"
#include "engines/checks.hpp"
#include "engines/operators.hpp"
#include "engines/svd.hpp"
#include "methods/validate.hpp"

namespace eckart {
namespace {

/// The scatter of each component's scores about their mean.
template <Real T>
Vector<double> score_scatter(Source<T>& x, const Svd<T>& found) {
    const Moments& m = found.moments;
    const double total = m.scatter.sum();
    Vector<double> scatter(found.squares.size());
    parallel_for(scatter.size(), grain_for(x.cols()), [&](Range r) {
        for (Index j = r.begin; j < r.end; ++j) {
            const double mean = found.axes.row(j).template cast<double>().dot(m.mean);
            scatter[j] = std::max(found.squares[j] - m.weight * mean * mean, 0.0);
        }
    });
    // An axis along a large mean cancels above. There is at most one, and it is measured anew.
    for (Index j = 0; j < scatter.size() && total > 0; ++j) {
        if (scatter[j] < 0.05 * found.squares[j]) {
            const CentredData<T> centred(x, Centring<T>(m.mean, 0, x.is_sparse()), 1 / total);
            const Matrix<T> axis = as_columns<T>(found.axes.row(j));
            const Matrix<T> image = centred.column_gram().apply(axis);
            scatter[j] = total * std::max(cross_product<T>(view(axis), view(image))(0, 0), 0.0);
        }
    }
    return total > 0 ? scatter : Vector<double>::Zero(scatter.size());
}

}  // namespace

template <Real T>
TruncatedSvdResult<T> fit(const Data<T>& x, const TruncatedSvdOptions& options,
                          const Context& context) {
    validate_options(options);
    const Scope scope(context);
    Source<T> source(x);
    const Index k = options.n_components;
    check_component_count(source, k);
    const bool is_automatic = options.algorithm == SvdAlgorithm::automatic;
    const bool is_arpack = options.algorithm == SvdAlgorithm::arpack;
    Svd<T> found = svd(source, {.count = k,
                                .route = is_automatic ? SvdRoute::automatic : SvdRoute::krylov,
                                .tol = options.tol,
                                .power_steps = is_arpack ? std::nullopt : options.n_iter,
                                .oversamples = options.n_oversamples,
                                .seed = options.random_state});
    if (found.rank() < k) {
        found.report.warnings.push_back(fmt::format(
            "X has rank {}; the last {} singular values are zero", found.rank(), k - found.rank()));
    }

    const Vector<double> scatter = score_scatter(source, found);
    const double total = found.moments.scatter.sum();
    TruncatedSvdModel<T> model{
        .options = options,
        .components = std::move(found.axes),
        .explained_variance = (scatter / found.moments.weight).template cast<T>(),
        .explained_variance_ratio = (scatter / (total > 0 ? total : 1)).template cast<T>(),
        .singular_values = found.squares.cwiseSqrt().template cast<T>()};
    return {std::move(model), std::move(found.report)};
}

template <Real T>
Rows<T> transform(const TruncatedSvdModel<T>& model, const Data<T>& x, const Context& context) {
    validate_model(model);
    check_columns("X", x.cols(), model.components.cols());
    const Scope scope(context);
    Source<T> source(x);
    return project(source, model.components);
}

template <Real T>
Rows<T> inverse_transform(const TruncatedSvdModel<T>& model, const Data<T>& scores,
                          const Context& context) {
    validate_model(model);
    const Scope scope(context);
    return reconstruct<T>(scores, model.components, Vector<T>::Zero(model.components.cols()));
}

#define ECKART_INSTANTIATE(T)                                                                \
    template TruncatedSvdResult<T> fit(const Data<T>&, const TruncatedSvdOptions&,           \
                                       const Context&);                                      \
    template Rows<T> transform(const TruncatedSvdModel<T>&, const Data<T>&, const Context&); \
    template Rows<T> inverse_transform(const TruncatedSvdModel<T>&, const Data<T>&, const Context&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
