#include <fmt/format.h>

#include <eckart/nonnegative/nmf.hpp>

#include "engines/block_products.hpp"
#include "engines/checks.hpp"
#include "methods/nonnegative/exchange.hpp"
#include "methods/nonnegative/starts.hpp"
#include "methods/validate.hpp"

namespace eckart {
namespace {

double beta_of(const NmfOptions& options) {
    if (const auto* beta = std::get_if<double>(&options.beta_loss)) {
        return *beta;
    }
    const BetaLoss loss = std::get<BetaLoss>(options.beta_loss);
    return loss == BetaLoss::frobenius ? 2 : loss == BetaLoss::kullback_leibler ? 1 : 0;
}

/// Penalties grow with the other side of X, which keeps them level with the loss.
Penalty penalty_of(const NmfOptions& options, double alpha, double other_side) {
    return {other_side * alpha * options.l1_ratio, other_side * alpha * (1 - options.l1_ratio)};
}

template <Real T>
Moments vetted_moments(Source<T>& x, double beta) {
    Moments m = moments(x);
    if (m.least < 0 || beta <= 0) {
        refuse_entries(x, beta <= 0 ? Refused::not_positive : Refused::negative);
    }
    return m;
}

template <Real T>
Projection<T> solve_weights(Source<T>& x, const Matrix<T>& h, Index k, const NmfOptions& options) {
    const double beta = beta_of(options);
    const Penalty penalty = penalty_of(options, options.alpha_w, static_cast<double>(x.cols()));
    return beta == 2 ? project_least_squares(x, h, k, penalty)
                     : project_divergence(x, h, k, beta, penalty);
}

}  // namespace

template <Real T>
NmfResult<T> fit(const Data<T>& x, const NmfOptions& options, const Context& context) {
    validate_options(options);
    const double beta = beta_of(options);
    if (options.solver == NmfSolver::cd && beta != 2) {
        throw InvalidOption(fmt::format(
            "solver 'cd' does not handle a beta_loss of {}, only 'frobenius'; use solver 'auto'",
            beta));
    }
    const Scope scope(context);
    Source<T> source(x);
    const Moments m = vetted_moments(source, beta);
    const bool lee_seung = options.solver == NmfSolver::mu;
    const bool is_multiplicative = lee_seung || beta != 2;
    Factors<T> factors = start_factors(source, m, options, is_multiplicative);
    const Index k = factors.k;

    const Objective objective{
        beta, penalty_of(options, options.alpha_w, static_cast<double>(x.cols())),
        penalty_of(options, options.alpha_h.value_or(options.alpha_w), m.weight)};
    const AlternatingOptions how{lee_seung, options.tol, options.max_iter, options.random_state};
    Outcome outcome = beta == 2 ? fit_least_squares(source, m, factors, objective, how)
                                : fit_divergence(source, m, factors, objective, how);
    if (beta == 2 && !options.init && options.solver == NmfSolver::automatic &&
        objective.on_w.is_none() && objective.on_h.is_none()) {
        outcome = exchange_parts(source, m, factors, how, outcome);
    }
    // With no tolerance, the limit is what was asked for.
    outcome.converged = outcome.converged || options.tol == 0;
    Report report;
    report.solver = lee_seung ? "lee-seung" : beta == 2 ? "hals" : "multiplicative";
    record(report, outcome, "max_iter");
    if (options.init != NmfInit::custom &&
        (options.initial_weights || options.initial_components)) {
        report.warnings.emplace_back(
            "the given W and H were ignored; set init='custom' to start from them");
    }

    if (is_multiplicative) {
        const auto floor = static_cast<T>(relative_floor * factor_scale(m, k));
        factors.h = (factors.h.array() > 2 * floor).select(factors.h, 0);
    }
    // W is found anew, exactly as transform() finds it.
    factors.w = {};
    source.forget_forms();
    Projection<T> projection = solve_weights(source, factors.h, k, options);
    if (projection.unsettled > 0) {
        report.warnings.push_back(fmt::format("the weights of {} rows were still changing slightly",
                                              projection.unsettled));
    }
    NmfModel<T> model{options, transposed<T>(view(factors.h).left(k)),
                      std::sqrt(2 * std::max(projection.divergence, 0.0)), outcome.steps};
    model.options.initial_weights.reset();
    model.options.initial_components.reset();
    if (const Index dead = (model.components.rowwise().maxCoeff().array() == 0).count(); dead > 0) {
        report.warnings.push_back(fmt::format(
            "{} of the {} parts are zero; the data or the penalty leave no use for them", dead, k));
    }
    return {std::move(model), std::move(projection.w), std::move(report)};
}

template <Real T>
Rows<T> transform(const NmfModel<T>& model, const Data<T>& x, const Context& context) {
    validate_model(model);
    check_columns("X", x.cols(), model.components.cols());
    const Scope scope(context);
    Source<T> source(x);
    vetted_moments(source, beta_of(model.options));
    return solve_weights(source, as_columns(model.components), model.components.rows(),
                         model.options)
        .w;
}

template <Real T>
Rows<T> inverse_transform(const NmfModel<T>& model, const Data<T>& weights,
                          const Context& context) {
    validate_model(model);
    const Scope scope(context);
    return reconstruct<T>(weights, model.components, Vector<T>::Zero(model.components.cols()));
}

#define ECKART_INSTANTIATE(T)                                                       \
    template NmfResult<T> fit(const Data<T>&, const NmfOptions&, const Context&);   \
    template Rows<T> transform(const NmfModel<T>&, const Data<T>&, const Context&); \
    template Rows<T> inverse_transform(const NmfModel<T>&, const Data<T>&, const Context&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
