#include "engines/moments.hpp"

#include <fmt/format.h>

#include "engines/checks.hpp"
#include "engines/gram.hpp"
#include "kernels/rows.hpp"

namespace eckart {
namespace {

template <Real T>
Moments weights_of(const Block<T>& block) {
    Moments m;
    if (block.weights == nullptr) {
        m.count = block.rows;
        m.weight = static_cast<double>(block.rows);
    } else {
        const Eigen::Map<const Vector<double>> weights(block.weights, block.rows);
        m.count = (weights.array() > 0).count();
        m.weight = weights.sum();
    }
    return m;
}

/// A point so near the mean that squares about it lose nothing. A constant column gets its value.
template <Real T>
Vector<T> rough_mean(const Block<T>& block) {
    // A few rows will do, unless weights may put the mass anywhere.
    const Index step = block.weights == nullptr ? ceil_div(block.rows, 64) : 1;
    Index anchor = 0;
    while (anchor + 1 < block.rows && block.weight(anchor) == 0) {
        ++anchor;
    }
    const Index d = block.cols;
    const Vector<double> sums =
        sum_over(ceil_div(block.rows, step), grain_for(d, 64), [&](Range r) {
            Vector<double> part = Vector<double>::Zero(d + 1);
            for (Index i = r.begin * step; i < r.end * step; i += step) {
                kernels::add_row(block.dense.row(i), block.dense.row(anchor), block.weight(i), d,
                                 part.data());
                part[d] += block.weight(i);
            }
            return part;
        });
    const double scale = sums[d] > 0 ? 1 / sums[d] : 0;
    return block.dense.eigen().row(anchor).transpose() + (sums.head(d) * scale).template cast<T>();
}

/// Turns sums about a shift into the mean, and returns the mean's offset from the shift.
Vector<double> set_mean(Moments& m, const Vector<double>& shift, const Vector<double>& sums) {
    Vector<double> offset = sums * (m.weight > 0 ? 1 / m.weight : 0);
    m.mean = shift + offset;
    return offset;
}

/// Sums about a shift: one row of plain sums, one of squares, and one of weights.
struct ColumnTotals {
    Matrix<double> sums;
    double least = 0;
    double greatest = 0;

    void merge(const ColumnTotals& other) {
        sums += other.sums;
        least = std::min(least, other.least);
        greatest = std::max(greatest, other.greatest);
    }
};

template <Real T>
ColumnTotals dense_totals(const Block<T>& block, const Vector<T>& shift) {
    const auto over = [&](Range rows) {
        ColumnTotals totals{Matrix<double>::Zero(2, block.cols)};
        const auto extremes = kernels::add_column_sums(
            block.dense.slice(rows), shift.data(),
            block.weights == nullptr ? nullptr : block.weights + rows.begin,
            {&totals.sums(0, 0), &totals.sums(1, 0)});
        totals.least = extremes.least;
        totals.greatest = extremes.greatest;
        return totals;
    };
    return reduce(block.rows, grain_for(block.cols / 4, 128), over, merge_stats);
}

/// Sums over the stored entries alone.
template <Real T>
ColumnTotals sparse_totals(const Block<T>& block, const Vector<double>& shift) {
    const auto over = [&](Range rows) {
        ColumnTotals totals{Matrix<double>::Zero(3, block.cols)};
        for (Index i = rows.begin; i < rows.end; ++i) {
            const double weight = block.weight(i);
            block.for_entries(i, [&](Index j, double value) {
                const double offset = value - shift[j];
                totals.sums(0, j) += weight * offset;
                totals.sums(1, j) += weight * offset * offset;
                totals.sums(2, j) += weight;
                totals.least = std::min(totals.least, value);
                totals.greatest = std::max(totals.greatest, value);
            });
        }
        return totals;
    };
    const Index entries = 8 * block.cols + (1 << 16);
    return reduce(block.rows, ceil_div(entries, block.row_cost()), over, merge_stats);
}

template <Real T>
struct MomentsPass {
    static constexpr std::string_view name = "moments";

    Moments operator()(const Block<T>& block) const {
        Moments m = weights_of(block);
        const auto finish = [&m](const ColumnTotals& totals, const Vector<double>& shift) {
            const Vector<double> offset = set_mean(m, shift, totals.sums.row(0).transpose());
            m.scatter = totals.sums.row(1).transpose() - m.weight * offset.cwiseAbs2();
            m.least = totals.least;
            m.greatest = totals.greatest;
        };
        if (!block.is_sparse()) {
            const Vector<T> shift = rough_mean(block);
            finish(dense_totals(block, shift), shift.template cast<double>());
        } else {
            const Vector<double> origin = Vector<double>::Zero(block.cols);
            finish(sparse_totals(block, origin), origin);
            // Only a column with next to no zeros can have cancelled.
            if ((m.scatter.array() < 1e-3 * m.weight * m.mean.array().square()).any()) {
                const Vector<double> shift = m.mean;
                ColumnTotals totals = sparse_totals(block, shift);
                for (Index j = 0; j < block.cols; ++j) {
                    if (const double absent = m.weight - totals.sums(2, j);
                        absent > 1e-12 * m.weight) {
                        totals.sums(0, j) -= absent * shift[j];
                        totals.sums(1, j) += absent * shift[j] * shift[j];
                    }
                }
                finish(totals, shift);
            }
        }
        m.scatter = (m.scatter.array() < 0).select(0, m.scatter);
        return m;
    }
};

template <Real T>
struct CovariancePass {
    static constexpr std::string_view name = "covariance";
    /// Of the whole data, over which the noise of rounding averages out.
    Index total_rows;

    Covariance operator()(const Block<T>& block) const {
        const Vector<T> shift = rough_mean(block);
        Covariance c{weights_of(block), {}};
        Gram sums = gram(block, shift, total_rows);
        const Vector<double> offset = set_mean(c.moments, shift.template cast<double>(), sums.sums);
        c.scatter = std::move(sums.products);
        for (Index i = 0; i < block.cols; ++i) {
            c.scatter.row(i) -= (c.moments.weight * offset[i]) * offset.transpose();
        }
        c.moments.scatter = c.scatter.diagonal().cwiseMax(0);
        return c;
    }
};

/// Sizes of entries whose sums of squares T holds, with room to spare on both sides.
template <Real T>
bool is_safe_size(double size) {
    const double limit = std::same_as<T, float> ? 1e15 : 1e140;
    return size >= 1 / limit && size <= limit;
}

template <Real T>
bool is_safe(const Moments& m, double size) {
    const double root_weight = std::sqrt(m.weight / static_cast<double>(m.count));
    return m.mean.allFinite() && m.scatter.allFinite() && is_safe_size<T>(size) &&
           is_safe_size<T>(root_weight) && is_safe_size<T>(size * root_weight);
}

}  // namespace

void Moments::merge(const Moments& other) {
    const double share = other.weight > 0 ? other.weight / (weight + other.weight) : 0;
    const Vector<double> gap = other.mean - mean;
    scatter += other.scatter + weight * share * gap.cwiseAbs2();
    mean += share * gap;
    weight += other.weight;
    count += other.count;
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
}

void Covariance::merge(const Covariance& other) {
    const Vector<double> gap = other.moments.mean - moments.mean;
    const double before = moments.weight;
    moments.merge(other.moments);
    const double factor = before > 0 ? before * other.moments.weight / moments.weight : 0;
    for (Index i = 0; i < scatter.rows(); ++i) {
        scatter.row(i) += other.scatter.row(i) + (factor * gap[i]) * gap.transpose();
    }
}

template <Real T>
Moments moments(Source<T>& x) {
    Moments m = x.run(MomentsPass<T>{});
    const double size = std::max(-m.least, m.greatest);
    if (!is_safe<T>(m, size == 0 ? 1 : size)) {
        refuse_entries(x, Refused::not_finite);
        throw InvalidInput(fmt::format(
            "X has entries up to {:.3g} and a mean weight of {:.3g}, whose sums of squares are out "
            "of the range of {}; rescale them{}",
            size, m.weight / static_cast<double>(m.count), precision_name<T>,
            std::same_as<T, float> ? " or use float64" : ""));
    }
    return m;
}

template <Real T>
Covariance covariance(Source<T>& x) {
    Covariance c = x.run(CovariancePass<T>{x.rows()});
    const Moments& m = c.moments;
    const double size = std::sqrt((m.scatter / m.weight + m.mean.cwiseAbs2()).maxCoeff());
    if (!is_safe<T>(m, size) || !c.scatter.allFinite()) {
        moments(x);
    }
    return c;
}

#define ECKART_INSTANTIATE(T)             \
    template Moments moments(Source<T>&); \
    template Covariance covariance(Source<T>&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
