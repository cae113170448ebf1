#include "methods/nonnegative/starts.hpp"

#include <fmt/format.h>

#include "engines/block_products.hpp"
#include "engines/svd.hpp"

namespace eckart {
namespace {

/// What stands in for a zero: `level`, or that times the size of a normal draw.
struct Filler {
    double level = 0;
    bool is_random = false;
    Seed seed = 0;

    /// Scales each entry of a row, and fills in those that are then not positive.
    template <Real T>
    void apply(T* row, const Vector<double>& scales, Index key) const {
        Random random(seed, key);
        for (Index c = 0; c < scales.size(); ++c) {
            const double value = scales[c] == 0 ? 0 : scales[c] * row[c];
            row[c] = static_cast<T>(
                value > 0 ? value : level * (is_random ? std::abs(random.normal()) : 1));
        }
    }
};

template <Real T>
struct FillPass {
    static constexpr std::string_view name = "nmf_fill";
    const Vector<double>& scales;
    Filler filler;
    Rows<T> w;

    void operator()(const Block<T>& block) const {
        const View<T> out = block.part(w);
        parallel_for(block.rows, grain_for(8 * out.cols), [&](Range rows) {
            out.slice(rows).columns({scales.size(), out.cols}).eigen().setZero();
            for (Index i = rows.begin; i < rows.end; ++i) {
                filler.apply(out.row(i), scales, 2 * (block.first_row + i));
            }
        });
    }
};

template <Real T>
void fill(Source<T>& x, Factors<T>& factors, const Vector<double>& w_scales,
          const Vector<double>& h_scales, const Filler& filler) {
    x.run(FillPass<T>{w_scales, filler, factors.w});
    parallel_for(x.cols(), grain_for(8 * factors.k), [&](Range rows) {
        for (Index j = rows.begin; j < rows.end; ++j) {
            filler.apply(&factors.h(j, 0), h_scales, 2 * j + 1);
        }
    });
}

/// Stores X V, and sums the squares of its positive entries and of its negative ones by column.
template <Real T>
struct ScoresPass {
    static constexpr std::string_view name = "nmf_scores";
    const Matrix<T>& v;
    Rows<T> w;

    Sum<Matrix<double>> operator()(const Block<T>& block) const {
        const View<T> out = block.part(w);
        const auto keep = [&](Range rows, View<T> product, Matrix<double>& sums) {
            out.slice(rows).eigen() = product.eigen();
            for (Index i = 0; i < product.rows; ++i) {
                const auto scores = product.eigen().row(i).template cast<double>();
                sums.row(0) += block.weight(rows.begin + i) * scores.cwiseMax(0).cwiseAbs2();
                sums.row(1) += block.weight(rows.begin + i) * scores.cwiseMin(0).cwiseAbs2();
            }
        };
        return {times<T>(block, nullptr, view(v), keep, Matrix<double>::Zero(2, v.cols()))};
    }
};

/// Keeps from each singular triple the larger of its all-positive and its all-negative half.
template <Real T>
Factors<T> nndsvd(Source<T>& x, Index k, double tol, const Filler& filler) {
    const Svd<T> found = svd(x, {.count = k, .tol = tol, .seed = filler.seed});
    Factors<T> factors{k, x.template make_rows<T>(padded<T>(k)), as_columns(found.axes)};
    const Matrix<double> halves = x.run(ScoresPass<T>{factors.h, factors.w}).value.cwiseSqrt();
    Vector<double> w_scales = Vector<double>::Zero(k);
    Vector<double> h_scales = Vector<double>::Zero(k);
    for (Index c = 0; c < found.rank(); ++c) {
        const double positive = found.axes.row(c).cwiseMax(0).norm();
        const double negative = found.axes.row(c).cwiseMin(0).norm();
        const bool keeps_positive = halves(0, c) * positive >= halves(1, c) * negative;
        const double left = halves(keeps_positive ? 0 : 1, c);
        const double right = keeps_positive ? positive : negative;
        if (left * right > 0) {
            const double norm = (keeps_positive ? 1 : -1) * std::sqrt(left * right);
            w_scales[c] = norm / left;
            h_scales[c] = norm / right;
        }
    }
    fill(x, factors, w_scales, h_scales, filler);
    return factors;
}

template <Real T>
struct LoadPass {
    static constexpr std::string_view name = "nmf_load";
    const Matrix<double>& values;
    Rows<T> w;

    void operator()(const Block<T>& block) const {
        auto out = block.part(w).eigen();
        out.setZero();
        out.leftCols(values.cols()) =
            values.middleRows(block.first_row, block.rows).template cast<T>();
    }
};

const Matrix<double>& checked(const std::optional<Matrix<double>>& factor, std::string_view name,
                              Index rows, Index cols) {
    if (!factor) {
        throw InvalidOption(fmt::format("init is 'custom', which needs the starting {}", name));
    }
    if (factor->rows() != rows || factor->cols() != cols) {
        throw InvalidInput(
            fmt::format("the starting {} has the wrong shape, {} x {}; it must be {} x {}", name,
                        factor->rows(), factor->cols(), rows, cols));
    }
    if (!factor->allFinite() || factor->minCoeff() < 0 || factor->maxCoeff() == 0) {
        throw InvalidInput(fmt::format(
            "the starting {} must be finite, without Negative values and not full of zeros", name));
    }
    return *factor;
}

}  // namespace

template <Real T>
Factors<T> start_factors(Source<T>& x, const Moments& moments, const NmfOptions& options,
                         bool is_multiplicative) {
    const bool is_custom = options.init == NmfInit::custom;
    const Index k = options.n_components.value_or(
        is_custom && options.initial_components ? options.initial_components->rows() : x.cols());
    const bool has_svd = k <= std::min(x.rows(), x.cols());
    const bool uses_svd = has_svd && !is_custom && options.init != NmfInit::random;
    // H is held several times over, with its sums.
    const double bytes = static_cast<double>(x.cols() + 4 * k) * static_cast<double>(padded<T>(k)) *
                         (16 + 8 * sizeof(T));
    x.executor().require(std::max(bytes, uses_svd ? svd_bytes(x, {.count = k}) : 0),
                         fmt::format("{} parts of {} features", k, x.cols()));
    const Seed seed = options.random_state;
    if (is_custom) {
        const Matrix<double>& h = checked(options.initial_components, "H", k, x.cols());
        const Matrix<double>& w = checked(options.initial_weights, "W", x.rows(), k);
        Factors<T> factors{k, x.template make_rows<T>(padded<T>(k)), as_columns<T>(h.cast<T>())};
        x.run(LoadPass<T>{w, factors.w});
        return factors;
    }
    const double scale = factor_scale(moments, k);
    if (options.init == NmfInit::random || (!options.init && !has_svd)) {
        Factors<T> factors{k, x.template make_rows<T>(padded<T>(k)),
                           zeros<T>(x.cols(), padded<T>(k))};
        fill(x, factors, Vector<double>::Zero(k), Vector<double>::Zero(k), {scale, true, seed});
        return factors;
    }
    check_component_count(x, k);
    if (!options.init) {
        // Rough singular vectors will do where exact ones take time. Unlike the mean, this filler
        // follows the data's units.
        const double tol = x.stored() * k < 10'000'000 ? 0 : 0.1;
        return nndsvd(x, k, tol, {is_multiplicative ? 1.5 * scale : 0, false, seed});
    }
    const double mean = moments.mean.mean();
    const bool is_random = options.init == NmfInit::nndsvdar;
    const double level = options.init == NmfInit::nndsvd ? 0 : is_random ? mean / 100 : mean;
    return nndsvd(x, k, 0, {level, is_random, seed});
}

template Factors<float> start_factors(Source<float>&, const Moments&, const NmfOptions&, bool);
template Factors<double> start_factors(Source<double>&, const Moments&, const NmfOptions&, bool);

}  // namespace eckart
