#include "engines/operators.hpp"

#include "engines/block_products.hpp"
#include "engines/checks.hpp"

namespace eckart {
namespace {

/// Takes a correction from each row of a product, and then scales it by factor(row).
template <Real T, class Factor>
void correct_rows(View<T> product, const Vector<T>& correction, Factor&& factor) {
    for (Index i = 0; i < product.rows; ++i) {
        const auto scale = static_cast<T>(factor(i));
        T* row = product.row(i);
        for (Index j = 0; j < product.cols; ++j) {
            row[j] = (row[j] - correction[j]) * scale;
        }
    }
}

template <Real T>
void add_column_sums(View<T> rows, Matrix<double>& sums) {
    for (Index i = 0; i < rows.rows; ++i) {
        for (Index j = 0; j < rows.cols; ++j) {
            sums(0, j) += rows(i, j);
        }
    }
}

template <Real T>
struct ColumnGramPass {
    static constexpr std::string_view name = "column_gram";
    const Vector<T>& shift;
    const Matrix<T>& v;
    const Vector<T>& correction;
    double scale;

    Sandwich<T> operator()(const Block<T>& block) const {
        const auto weigh = [&](Range rows, View<T> product, Matrix<double>& sums) {
            correct_rows(product, correction,
                         [&](Index i) { return scale * block.weight(rows.begin + i); });
            add_column_sums(product, sums);
        };
        return sandwich<T>(block, shift.size() == 0 ? nullptr : shift.data(), view(v), weigh,
                           Matrix<double>::Zero(1, v.cols()));
    }
};

}  // namespace

Operator<double> matrix_operator(const Matrix<double>& a) {
    return {a.rows(), static_cast<double>(a.size()),
            [&a](const Matrix<double>& v) { return product<double>(view(a), view(v)); }};
}

template <Real T>
Centring<T>::Centring(const Vector<double>& centre, double variance, bool is_sparse) {
    if (is_sparse || centre.squaredNorm() <= 4 * variance) {
        offset = centre.cast<T>();
    } else {
        shift = centre.cast<T>();
        offset = (centre - shift.template cast<double>()).template cast<T>();
    }
    if (offset.isZero(0)) {
        offset.resize(0);
    }
}

template <Real T>
Vector<T> Centring<T>::correction(View<const T> v) const {
    if (offset.size() == 0) {
        return Vector<T>::Zero(v.cols);
    }
    return cross_product<T>(v, {offset.data(), offset.size(), 1, 1}).template cast<T>();
}

template <Real T>
Rows<T> project(Source<T>& x, const Matrix<T>& axes, const Vector<T>& mean, double variance) {
    if (const auto block = x.whole(); block && x.rows() <= few_rows && axes.rows() > 0) {
        Rows<T> scores = x.template make_rows<T>(axes.rows());
        const View<T> out = block->part(scores);
        Vector<T> row(x.cols());
        for (Index i = 0; i < x.rows(); ++i) {
            block->copy_row(i, row.data());
            row.head(mean.size()) -= mean;
            for (Index c = 0; c < axes.rows(); ++c) {
                out(i, c) = kernels::dot(row.data(), &axes(c, 0), row.size());
            }
        }
        if (!all_finite<T>(out)) {
            refuse_result(x);
        }
        return scores;
    }
    const Centring<T> centring(mean.template cast<double>(), variance, x.is_sparse());
    const Matrix<T> columns = as_columns(axes);
    return affine_map<T>(x, centring.shift, columns,
                         -centring.correction(view(columns)).head(axes.rows()));
}

template <Real T>
void CentredData<T>::correct(Matrix<T>& product, const Matrix<double>& sums) const {
    if (const Vector<T>& offset = centring_.offset; offset.size() > 0) {
        const Matrix<T>& row = sums.cast<T>();
        multiply<T>({offset.data(), offset.size(), 1, 1}, view(row), view(product),
                    Store::subtract);
    }
}

template <Real T>
Operator<T> CentredData<T>::column_gram() const {
    return {
        x_.cols(), 2 * product_cost(x_), [this](const Matrix<T>& v) {
            const Vector<T> correction = centring_.correction(view(v));
            Sandwich<T> sums = x_.run(ColumnGramPass<T>{centring_.shift, v, correction, scale_});
            correct(sums.product, sums.side);
            return std::move(sums.product);
        }};
}

template <Real T>
Matrix<T> CentredData<T>::transposed_times(Matrix<T> u) const {
    const Block<T> block = x_.whole().value();
    const Vector<T> none = Vector<T>::Zero(u.cols());
    const Matrix<double> sums = sum_over(u.rows(), grain_for(u.cols()), [&](Range rows) {
        Matrix<double> part = Matrix<double>::Zero(1, u.cols());
        if (block.weights != nullptr) {
            correct_rows(view(u).slice(rows), none,
                         [&](Index i) { return std::sqrt(block.weight(rows.begin + i)); });
        }
        if (centring_.offset.size() > 0) {
            add_column_sums(view(u).slice(rows), part);
        }
        return part;
    });
    Matrix<T> result = eckart::transposed_times<T>(block, centring_.shift_or_null(), view(u));
    correct(result, sums);
    return result;
}

template <Real T>
Operator<T> CentredData<T>::row_gram() const {
    return {x_.rows(), 2 * product_cost(x_), [this](const Matrix<T>& u) {
                const Block<T> block = x_.whole().value();
                // Half of the scale goes in first, which keeps the middle product in range.
                const double root_scale = std::sqrt(scale_);
                const Matrix<T> v = transposed_times(u * static_cast<T>(root_scale));
                const Vector<T> correction = centring_.correction(view(v));
                Matrix<T> result = allocate<T>(u.rows(), u.cols());
                times<T>(block, centring_.shift_or_null(), view(v),
                         [&](Range rows, View<T> product, Matrix<double>& /*side*/) {
                             correct_rows(product, correction, [&](Index i) {
                                 return root_scale * std::sqrt(block.weight(rows.begin + i));
                             });
                             view(result).slice(rows).eigen() = product.eigen();
                         });
                return result;
            }};
}

#define ECKART_INSTANTIATE(T)                                                         \
    template struct Centring<T>;                                                      \
    template Rows<T> project(Source<T>&, const Matrix<T>&, const Vector<T>&, double); \
    template class CentredData<T>;
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
