#include <eckart/linear/oja_pca.hpp>

#include "engines/driver.hpp"
#include "engines/sample.hpp"
#include "linalg/lapack.hpp"
#include "methods/linear/principal.hpp"

namespace eckart {
namespace {

/// The state of the rule.
struct Learner {
    Moments moments;
    /// Orthonormal columns, and the share of the variance along each.
    Matrix<double> axes;
    Vector<double> shares;
};

Learner random_learner(Index cols, Index k, Seed seed) {
    Random random(seed);
    Learner learner{{0, 0, Vector<double>::Zero(cols), Vector<double>::Zero(cols)},
                    Matrix<double>::NullaryExpr(cols, k, [&] { return random.normal(); }),
                    Vector<double>::Zero(k)};
    orthonormalize(view(learner.axes), 0);
    return learner;
}

/// W += step (x - W y) y' with y = W' x, summed over the centred rows of a batch.
template <Real T>
void learn(Learner& learner, Source<T>& batch, double rate) {
    const Moments added = moments(batch);
    Moments& all = learner.moments;
    all.merge(added);
    const double total = all.scatter.sum();
    if (total == 0) {
        return;
    }
    Matrix<double>& w = learner.axes;
    const Index k = w.cols();
    Matrix<T> columns = zeros<T>(w.rows(), padded<T>(k));
    columns.leftCols(k) = w.cast<T>();
    // Over the total scatter, which brings in the 1 / t and takes out the data's units.
    const CentredData<T> centred(batch, {all.mean, total / all.weight, batch.is_sparse()},
                                 1 / total);
    Matrix<double> pull = centred.column_gram().apply(columns).leftCols(k).template cast<double>();

    // The scores' covariance weighs rows by their time, as early axes were poor. Its eigenvectors
    // put the axes in order.
    const Matrix<double> along = cross_product<double>(view(w), view(pull));
    const double fresh = std::min(1.0, 2 * added.weight / all.weight);
    Matrix<double> covariance = along * (fresh * all.weight / added.weight);
    covariance.diagonal() += (1 - fresh) * learner.shares;
    const auto [shares, rotation] = eigh(std::move(covariance));
    learner.shares = shares.cwiseMax(0) / std::max(shares.sum(), 1.0);

    const Vector<double> strengths =
        product<double>(view(pull), view(rotation)).colwise().norm().transpose();
    multiply<double>(view(w), view(along), view(pull), Store::subtract);
    // An early step would be huge; this form holds each turn under 45 degrees.
    const Vector<double> steps = rate / (learner.shares.array() + rate * strengths.array() + 1e-12);
    const Matrix<double> scaled = rotation * steps.asDiagonal();
    w = product<double>(view(w), view(rotation));
    multiply<double>(view(pull), view(scaled), view(w), Store::add);
    orthonormalize(view(w), 0);
}

}  // namespace

template <Real T>
OjaPcaResult<T> fit(const Data<T>& x, const OjaPcaOptions& options, const Context& context) {
    if (options.batch_size) {
        return partial_fit(OjaPcaModel<T>{options}, x, context);
    }
    validate_options(options);
    const Scope scope(context);
    Source<T> source(x);
    check_component_count(source, options.n_components);
    Svd<T> found =
        svd(source, {.count = options.n_components, .centre = true, .seed = options.random_state});
    OjaPcaModel<T> model{options, std::move(found.axes)};
    keep_moments(model, found.moments);
    set_variances(model, found.squares, found.moments);
    return {std::move(model), std::move(found.report)};
}

template <Real T>
OjaPcaResult<T> partial_fit(const OjaPcaModel<T>& model, const Data<T>& x, const Context& context) {
    const OjaPcaOptions& options = model.options;
    validate_options(options);
    const Index k = options.n_components;
    const bool is_new = model.n_samples_seen == 0;
    if (!is_new) {
        check_continues(model, x.cols(), k);
    } else if (k > x.cols()) {
        throw InvalidInput(fmt::format("n_components is {} but X has n_features={}; use at most {}",
                                       k, x.cols(), x.cols()));
    }
    const Scope scope(context);
    Source<T> source(x);
    // A bad entry is named by its place in all of x.
    moments(source);
    Learner learner =
        is_new ? random_learner(x.cols(), k, options.random_state)
               : Learner{moments_so_far(model), transposed<double>(view(model.components)),
                         model.explained_variance_ratio.template cast<double>()};
    Batches<T> batches(source);
    const Outcome outcome = iterate("learning", x.rows(), [&] {
        // Rows whose steps are too small to see one another may as well take them together.
        const Index growing = std::clamp<Index>(learner.moments.count / 32, 8, 4096);
        if (auto batch =
                batches.take(std::min(options.batch_size.value_or(growing), batches.left()))) {
            learn(learner, *batch, options.learning_rate);
        }
        return Step{1 - learner.shares.sum(), batches.left() > 0 ? infinity : 0};
    });

    OjaPcaModel<T> next{options, transposed<T>(view(learner.axes))};
    orient(next.components);
    keep_moments(next, learner.moments);
    set_variances(next, learner.shares * learner.moments.scatter.sum(), learner.moments);
    return {std::move(next), {.solver = "oja", .n_iter = outcome.steps, .warnings = {}}};
}

template <Real T>
Rows<T> transform(const OjaPcaModel<T>& model, const Data<T>& x, const Context& context) {
    return principal_scores(model, x, context);
}

template <Real T>
Rows<T> inverse_transform(const OjaPcaModel<T>& model, const Data<T>& scores,
                          const Context& context) {
    return principal_rows(model, scores, context);
}

#define ECKART_INSTANTIATE(T)                                                                    \
    template OjaPcaResult<T> fit(const Data<T>&, const OjaPcaOptions&, const Context&);          \
    template OjaPcaResult<T> partial_fit(const OjaPcaModel<T>&, const Data<T>&, const Context&); \
    template Rows<T> transform(const OjaPcaModel<T>&, const Data<T>&, const Context&);           \
    template Rows<T> inverse_transform(const OjaPcaModel<T>&, const Data<T>&, const Context&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
