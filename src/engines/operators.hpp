#pragma once

#include "data/executor.hpp"

namespace eckart {

/// A symmetric positive semidefinite matrix, known only by its product with thin blocks of a
/// padded() width.
template <Real T>
struct Operator {
    Index size = 0;
    /// Roughly the multiply-adds of a dense product that one column of a block costs.
    double cost = 0;
    std::function<Matrix<T>(const Matrix<T>&)> apply;
};

/// The operator of a matrix, which must outlive it.
Operator<double> matrix_operator(const Matrix<double>& a);

/// What a product with x costs for each column, as in Operator::cost.
template <Real T>
double product_cost(const Source<T>& x) {
    // A sparse entry gathers a row from cache, where a dense one reuses registers.
    return static_cast<double>(x.stored()) * (x.is_sparse() ? 5 : 1);
}

/// Splits a centre to be taken from every row into a part that is subtracted before a product,
/// which costs a copy, and a part corrected for after it, which cancels if it is large.
template <Real T>
struct Centring {
    Centring() = default;
    /// For rows whose mean squared distance from the centre is `variance`.
    Centring(const Vector<double>& centre, double variance, bool is_sparse);

    [[nodiscard]] const T* shift_or_null() const {
        return shift.size() == 0 ? nullptr : shift.data();
    }
    /// The offset times v: what to take from every row of (X - shift) v.
    [[nodiscard]] Vector<T> correction(View<const T> v) const;

    /// Each is empty if it is zero.
    Vector<T> shift;
    Vector<T> offset;
};

/// (x - mean) axes' for every row. An empty mean is none. It is taken out before the product unless
/// it is small beside the root of `variance`.
/// @throws InvalidInput if an entry of x is not finite.
template <Real T>
Rows<T> project(Source<T>& x, const Matrix<T>& axes, const Vector<T>& mean = {},
                double variance = 0);

/// The matrix Y whose rows are sqrt(weight) (x - centre), never formed. Both of its operators are
/// multiplied by `scale`, so that squares of their results stay in range.
template <Real T>
class CentredData {
public:
    CentredData(Source<T>& x, Centring<T> centring, double scale)
        : x_(x), centring_(std::move(centring)), scale_(scale) {}

    /// Y' Y, at one pass a product.
    [[nodiscard]] Operator<T> column_gram() const;
    /// Y Y', for data that is in memory as a whole.
    [[nodiscard]] Operator<T> row_gram() const;
    /// Y' u, likewise.
    [[nodiscard]] Matrix<T> transposed_times(Matrix<T> u) const;

private:
    /// Takes the offset's share out of (X - shift)' y, given the column sums of y.
    void correct(Matrix<T>& product, const Matrix<double>& sums) const;

    Source<T>& x_;
    Centring<T> centring_;
    double scale_;
};

}  // namespace eckart
