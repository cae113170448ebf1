#include "methods/nonnegative/exchange.hpp"

#include <numeric>

#include "engines/sample.hpp"
#include "linalg/lapack.hpp"
#include "linalg/products.hpp"

namespace eckart {
namespace {

template <Real T>
struct GramPass {
    static constexpr std::string_view name = "nmf_gram";
    Rows<T> w;

    Sum<Matrix<double>> operator()(const Block<T>& block) const {
        const View<const T> part = block.part(w);
        if (block.weights == nullptr) {
            return {cross_product<T>(part, part)};
        }
        const Matrix<T> weighted =
            block.all_weights().template cast<T>().asDiagonal() * part.eigen();
        return {cross_product<T>(part, view(weighted))};
    }
};

template <Real T>
void select_columns(In<T> from, const std::vector<Index>& columns, View<T> to) {
    parallel_for(from.rows, grain_for(to.cols), [&](Range rows) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            T* end =
                std::ranges::transform(columns, to.row(i), [&](Index c) { return from(i, c); }).out;
            std::fill(end, to.row(i) + to.cols, T{0});
        }
    });
}

template <Real T>
struct SelectPass {
    static constexpr std::string_view name = "nmf_select";
    Rows<T> from;
    const std::vector<Index>& columns;
    Rows<T> to;

    void operator()(const Block<T>& block) const {
        select_columns<T>(block.part(from), columns, block.part(to));
    }
};

/// The listed parts, and then empty ones up to k.
template <Real T>
Factors<T> with_parts(Source<T>& x, const Factors<T>& factors, const std::vector<Index>& parts,
                      Index k) {
    Factors<T> result{k, x.template make_rows<T>(padded<T>(k)),
                      allocate<T>(x.cols(), padded<T>(k))};
    select_columns<T>(view(factors.h), parts, view(result.h));
    x.run(SelectPass<T>{factors.w, parts, result.w});
    return result;
}

std::vector<Index> first_parts(Index count) {
    std::vector<Index> parts(count);
    std::iota(parts.begin(), parts.end(), 0);
    return parts;
}

/// The k parts that are left on dropping, one by one, the part that the others can best make up.
template <Real T>
std::vector<Index> most_useful(Source<T>& x, const Factors<T>& factors, Index k) {
    const Matrix<double> h_gram = cross_product<T>(view(factors.h), view(factors.h));
    const Matrix<double> w_gram = x.run(GramPass<T>{factors.w}).value;
    std::vector<Index> kept = first_parts(factors.k);
    // What is left of each part's square beside the span of the others.
    const auto own_squares = [&](const Matrix<double>& gram) -> Vector<double> {
        Matrix<double> part = gram(kept, kept);
        part.diagonal().array() += 1e-4 * part.diagonal().array() + 1e-12 * part.trace() + 1e-300;
        return inverse_cholesky(std::move(part)).rowwise().squaredNorm().cwiseInverse();
    };
    while (std::ssize(kept) > k) {
        const Vector<double> by_w = w_gram.diagonal()(kept).cwiseProduct(own_squares(h_gram));
        const Vector<double> by_h = h_gram.diagonal()(kept).cwiseProduct(own_squares(w_gram));
        Index least = 0;
        by_w.cwiseMin(by_h).minCoeff(&least);
        kept.erase(kept.begin() + least);
    }
    return kept;
}

}  // namespace

template <Real T>
Outcome exchange_parts(Source<T>& x, const Moments& moments, Factors<T>& factors,
                       const AlternatingOptions& options, Outcome outcome) {
    constexpr Index quick_steps = 32;
    constexpr Index wide_steps = 8;
    const Index k = factors.k;
    const Index wide = k + std::max<Index>(3, k / 5);
    const Index steps_left = options.max_iter - outcome.steps - wide_steps;
    if (!outcome.converged || outcome.steps > quick_steps || steps_left < quick_steps ||
        wide > std::min(x.rows(), x.cols()) || outcome.loss < 1e-6 * moments.energy()) {
        return outcome;
    }
    // Only the parts themselves are kept while others are tried, which spares memory.
    Factors<T> trial = with_parts(x, factors, first_parts(k), wide);
    const Matrix<T> parts = transposed<T>(view(factors.h).left(k));
    factors = {k, {}, {}};
    {
        // New parts start as rows of X, and grow along the residual.
        const Matrix<T> rows = choose_rows(x, wide - k, options.seed);
        trial.h.middleCols(k, rows.rows()) = rows.transpose();
    }
    fit_least_squares(x, moments, trial, {}, {.max_iter = wide_steps, .seed = options.seed});
    outcome.steps += wide_steps;
    if (const std::vector<Index> kept = most_useful(x, trial, k); kept != first_parts(k)) {
        trial = with_parts(x, trial, kept, k);
        const Outcome second =
            fit_least_squares(x, moments, trial, {},
                              {.tol = options.tol, .max_iter = steps_left, .seed = options.seed});
        outcome.steps += second.steps;
        // The same parts in another order must not win by having run longer.
        if (second.converged && second.loss < outcome.loss * (1 - options.tol / 10)) {
            factors = std::move(trial);
            outcome.loss = second.loss;
            return outcome;
        }
    }
    factors.h = transposed<T>(view(parts), padded<T>(k));
    return outcome;
}

#define ECKART_INSTANTIATE(T)                                                \
    template Outcome exchange_parts(Source<T>&, const Moments&, Factors<T>&, \
                                    const AlternatingOptions&, Outcome);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
