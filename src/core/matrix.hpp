#pragma once

#include <eckart/core.hpp>
#include <type_traits>

#include "core/parallel.hpp"

/// Expands a file's list of explicit instantiations for both precisions.
#define ECKART_FOR_EACH_REAL(INSTANTIATE) INSTANTIATE(float) INSTANTIATE(double)

namespace eckart {

/// A window on contiguous rows. V is const for one that is only read.
template <class V>
struct View {
    V* data = nullptr;
    Index rows = 0;
    Index cols = 0;
    Index stride = 0;

    [[nodiscard]] V* row(Index i) const { return data + i * stride; }
    V& operator()(Index i, Index j) const { return data[i * stride + j]; }
    [[nodiscard]] View slice(Range r) const { return {row(r.begin), r.size(), cols, stride}; }
    [[nodiscard]] View columns(Range r) const { return {data + r.begin, rows, r.size(), stride}; }
    [[nodiscard]] View top(Index count) const { return slice({0, count}); }
    [[nodiscard]] View left(Index count) const { return columns({0, count}); }

    [[nodiscard]] auto eigen() const {
        using Plain = Matrix<std::remove_const_t<V>>;
        using Mapped = std::conditional_t<std::is_const_v<V>, const Plain, Plain>;
        return Eigen::Map<Mapped, 0, Eigen::OuterStride<>>(data, rows, cols,
                                                           Eigen::OuterStride<>(stride));
    }

    operator View<const V>() const { return {data, rows, cols, stride}; }
};

/// A read-only view parameter that takes a writable view too, its type being deduced elsewhere.
template <class V>
using In = std::type_identity_t<View<const V>>;

template <class V>
View<V> view(Matrix<V>& m) {
    return {m.data(), m.rows(), m.cols(), m.cols()};
}

template <class V>
View<const V> view(const Matrix<V>& m) {
    return {m.data(), m.rows(), m.cols(), m.cols()};
}

/// A width rounded up to whole cache lines, which are whole vectors on every target.
template <class V>
constexpr Index padded(Index width) {
    return round_up(width, 64 / sizeof(V));
}

/// Asks for huge pages, without which first touching a large array costs more than filling it.
void prefer_huge_pages(void* data, std::size_t bytes);

/// An uninitialized matrix that may be large.
template <class V>
Matrix<V> allocate(Index rows, Index cols) {
    Matrix<V> m(rows, cols);
    prefer_huge_pages(m.data(), sizeof(V) * m.size());
    return m;
}

template <class V>
Matrix<V> zeros(Index rows, Index cols) {
    Matrix<V> m = allocate<V>(rows, cols);
    parallel_for(rows, grain_for(cols),
                 [&](Range r) { std::fill_n(m.data() + r.begin * cols, r.size() * cols, V{}); });
    return m;
}

/// The transpose in type To, with zero columns added up to `width`.
template <class To, class From>
Matrix<To> transposed(View<From> m, Index width = 0) {
    Matrix<To> result = allocate<To>(m.cols, std::max(width, m.rows));
    // Tiles keep both the rows read and the rows written in cache.
    constexpr Index tile = 32;
    parallel_for(m.cols, grain_for(m.rows, tile), [&](Range columns) {
        for (Index first = 0; first < m.rows; first += tile) {
            const Index last = std::min(first + tile, m.rows);
            for (Index j = columns.begin; j < columns.end; ++j) {
                for (Index i = first; i < last; ++i) {
                    result(j, i) = static_cast<To>(m(i, j));
                }
            }
        }
        result.block(columns.begin, m.rows, columns.size(), result.cols() - m.rows).setZero();
    });
    return result;
}

}  // namespace eckart
