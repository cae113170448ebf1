#pragma once

// What the PCAs share, written against the fields that their models have in common.

#include <fmt/format.h>

#include "engines/block_products.hpp"
#include "engines/checks.hpp"
#include "engines/operators.hpp"
#include "engines/svd.hpp"
#include "methods/validate.hpp"

namespace eckart {

/// Sets the variance along each axis, and its share, from sums of squares.
template <Real T, template <class> class Model>
void set_variances(Model<T>& model, const Vector<double>& squares, const Moments& moments) {
    const double total = moments.scatter.sum();
    const double freedom = moments.degrees_of_freedom();
    model.explained_variance = (squares / (freedom > 0 ? freedom : 1)).cast<T>();
    model.explained_variance_ratio = (squares / (total > 0 ? total : 1)).cast<T>();
}

/// The mean variance of the components that were left out, of `available` in all.
template <Real T>
double noise_variance(const Svd<T>& found, double total_squares, Index available, double freedom) {
    const Index k = found.squares.size();
    if (found.rank() < k || k == available || freedom == 0) {
        return 0;
    }
    return std::max(total_squares - found.squares.sum(), 0.0) / freedom /
           static_cast<double>(available - k);
}

/// The moments that a stream's model has kept.
template <class Model>
Moments moments_so_far(const Model& model) {
    return {model.total_weight, model.n_samples_seen, model.mean, model.var * model.total_weight};
}

template <class Model>
void keep_moments(Model& model, const Moments& moments) {
    model.total_weight = moments.weight;
    model.n_samples_seen = moments.count;
    model.mean = moments.mean;
    model.var = moments.scatter / moments.weight;
}

/// Throws unless a stream's model is sound, and these rows and this size can continue it.
template <class Model>
void check_continues(const Model& model, Index cols, Index n_components) {
    validate_model(model);
    check_columns("X", cols, model.components.cols());
    if (n_components != model.components.rows()) {
        throw InvalidOption(
            fmt::format("n_components has changed from {} to {} between calls to partial_fit; set "
                        "it back, or start again with fit",
                        model.components.rows(), n_components));
    }
}

template <Real T, class Model>
Rows<T> principal_scores(const Model& model, const Data<T>& x, const Context& context) {
    validate_model(model);
    check_columns("X", x.cols(), model.components.cols());
    const Scope scope(context);
    const Vector<T>& variances = model.explained_variance;
    const Vector<T>& mean = model.mean.template cast<T>();
    const double least = variances.size() > 0 ? variances.minCoeff() : 0;
    Source<T> source(x);
    if (!model.options.whiten) {
        return project(source, model.components, mean, 100 * least);
    }
    const Vector<T> scales = (variances.array() > 0).select(variances.array().rsqrt(), 0);
    return project<T>(source, scales.asDiagonal() * model.components, mean, 100 * least);
}

template <Real T, class Model>
Rows<T> principal_rows(const Model& model, const Data<T>& scores, const Context& context) {
    validate_model(model);
    const Scope scope(context);
    const Vector<T>& mean = model.mean.template cast<T>();
    if (!model.options.whiten) {
        return reconstruct(scores, model.components, mean);
    }
    return reconstruct<T>(
        scores, model.explained_variance.cwiseSqrt().asDiagonal() * model.components, mean);
}

}  // namespace eckart
