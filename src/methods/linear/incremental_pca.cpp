#include <eckart/linear/incremental_pca.hpp>

#include "engines/driver.hpp"
#include "engines/sample.hpp"
#include "methods/linear/principal.hpp"

namespace eckart {
namespace {

/// Keeps the decomposition of a matrix with `rows` rows and these total squares.
template <Real T>
void keep(IncrementalPcaModel<T>& model, Svd<T> found, double total_squares, Index rows,
          const Moments& moments) {
    const Index available = std::min(rows, found.axes.cols());
    keep_moments(model, moments);
    set_variances(model, found.squares, moments);
    model.noise_variance =
        noise_variance(found, total_squares, available, moments.degrees_of_freedom());
    model.singular_values = found.squares.cwiseSqrt().template cast<T>();
    model.components = std::move(found.axes);
}

template <Real T>
void start(IncrementalPcaModel<T>& model, Source<T>& x) {
    const Index k = model.options.n_components.value_or(std::min(x.rows(), x.cols()));
    check_component_count(x, k);
    Svd<T> found = svd(x, {.count = k, .centre = true});
    const Moments moments = found.moments;
    keep(model, std::move(found), moments.scatter.sum(), x.rows(), moments);
}

/// The scatter of all rows so far is that of the scaled axes, the centred batch, and one row for
/// the distance between the two means.
template <Real T>
void take_in(IncrementalPcaModel<T>& model, Source<T>& batch) {
    if (model.n_samples_seen == 0) {
        return start(model, batch);
    }
    const Block<T> block = batch.whole().value();
    const Moments added = moments(batch);
    Moments all = moments_so_far(model);
    const Index k = model.components.rows();
    Matrix<T> rows = allocate<T>(k + block.rows + 1, block.cols);
    rows.topRows(k) = model.singular_values.asDiagonal() * model.components;
    parallel_for(block.rows, grain_for(block.cols), [&](Range some) {
        for (Index i = some.begin; i < some.end; ++i) {
            auto row = rows.row(k + i);
            block.copy_row(i, row.data());
            row = ((row.template cast<double>() - added.mean.transpose()) *
                   std::sqrt(block.weight(i)))
                      .template cast<T>();
        }
    });
    const double between = all.weight * added.weight / (all.weight + added.weight);
    rows.bottomRows(1) =
        (std::sqrt(between) * (all.mean - added.mean)).transpose().template cast<T>();
    all.merge(added);
    Source<T> joined(dense(rows));
    Svd<T> found = svd(joined, {.count = k});
    const double total_squares = found.moments.energy();
    keep(model, std::move(found), total_squares, rows.rows(), all);
}

template <Real T>
IncrementalPcaResult<T> take_in_batches(IncrementalPcaModel<T> model, Source<T>& x, Index size) {
    // A bad entry is named by its place in all of x.
    moments(x);
    const Index least = model.options.n_components.value_or(0);
    Batches<T> batches(x);
    iterate("batches", ceil_div(x.rows(), size), [&] {
        // A last batch of fewer rows than components joins the one before.
        if (auto batch = batches.take(batches.left() < size + least ? batches.left() : size)) {
            take_in(model, *batch);
        }
        return Step{model.noise_variance, batches.left() > 0 ? infinity : 0};
    });
    model.batch_size = size;
    return {std::move(model), {.solver = "batches", .warnings = {}}};
}

}  // namespace

template <Real T>
IncrementalPcaResult<T> fit(const Data<T>& x, const IncrementalPcaOptions& options,
                            const Context& context) {
    if (!options.batch_size) {
        return partial_fit(IncrementalPcaModel<T>{options}, x, context);
    }
    validate_options(options);
    const Scope scope(context);
    Source<T> source(x);
    return take_in_batches<T>({options}, source, *options.batch_size);
}

template <Real T>
IncrementalPcaResult<T> partial_fit(const IncrementalPcaModel<T>& model, const Data<T>& x,
                                    const Context& context) {
    validate_options(model.options);
    const Scope scope(context);
    Source<T> source(x);
    IncrementalPcaResult<T> result{model, {.solver = "exact", .warnings = {}}};
    if (model.n_samples_seen == 0) {
        start(result.model, source);
        result.model.batch_size = x.rows();
        return result;
    }
    check_continues(model, x.cols(), model.options.n_components.value_or(model.components.rows()));
    // Rows that are not in memory come in as many at a time as may be held dense, three times over.
    const Index entries = source.most_sample_rows() * ceil_div(x.stored(), x.rows());
    const Index most = std::max<Index>(entries / x.cols() / 3, 1);
    return take_in_batches(model, source, source.whole() ? x.rows() : std::min(x.rows(), most));
}

template <Real T>
Rows<T> transform(const IncrementalPcaModel<T>& model, const Data<T>& x, const Context& context) {
    return principal_scores(model, x, context);
}

template <Real T>
Rows<T> inverse_transform(const IncrementalPcaModel<T>& model, const Data<T>& scores,
                          const Context& context) {
    return principal_rows(model, scores, context);
}

#define ECKART_INSTANTIATE(T)                                                                   \
    template IncrementalPcaResult<T> fit(const Data<T>&, const IncrementalPcaOptions&,          \
                                         const Context&);                                       \
    template IncrementalPcaResult<T> partial_fit(const IncrementalPcaModel<T>&, const Data<T>&, \
                                                 const Context&);                               \
    template Rows<T> transform(const IncrementalPcaModel<T>&, const Data<T>&, const Context&);  \
    template Rows<T> inverse_transform(const IncrementalPcaModel<T>&, const Data<T>&,           \
                                       const Context&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
