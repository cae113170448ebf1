#pragma once

#include <any>
#include <map>
#include <typeindex>

#include "core/matrix.hpp"
#include "core/sparse.hpp"
#include "kernels/rows.hpp"

namespace eckart {

/// Up to this many rows are quicker taken one by one than a model is laid out for a product.
constexpr Index few_rows = 4;

/// Consecutive rows of the data, in memory: what a pass sees. It may be the whole matrix, so a
/// pass spreads its work on a block over threads.
template <Real T>
struct Block {
    /// The position of the first row in the whole data.
    Index first_row = 0;
    Index rows = 0;
    Index cols = 0;
    /// One of these two holds the entries.
    View<const T> dense = {};
    SparseView<T> sparse = {};
    /// Null if every row counts once.
    const double* weights = nullptr;
    /// Other forms of the rows that passes have made. An executor may empty it between passes.
    std::map<std::type_index, std::any>* forms = nullptr;

    [[nodiscard]] bool is_sparse() const { return sparse.offsets != nullptr; }
    [[nodiscard]] Index stored() const { return is_sparse() ? sparse.stored() : rows * cols; }
    /// The entries that an average row holds.
    [[nodiscard]] Index row_cost() const { return 1 + stored() / std::max<Index>(rows, 1); }
    [[nodiscard]] double weight(Index i) const { return weights != nullptr ? weights[i] : 1; }

    [[nodiscard]] Vector<double> all_weights() const {
        return Vector<double>::NullaryExpr(rows, [this](Index i) { return weight(i); });
    }

    /// The form of type F, made on first use. Not for use inside a parallel loop.
    template <class F, class Make>
    F& form(Make&& make) const {
        std::any& slot = (*forms)[typeid(F)];
        if (!slot.has_value()) {
            slot = F(make());
        }
        return std::any_cast<F&>(slot);
    }

    /// This block's part of some row state. State that was never made has no rows.
    template <class V>
    [[nodiscard]] View<V> part(const Rows<V>& state) const {
        if (state.rows() == 0) {
            return {};
        }
        return {state.store().window(first_row, rows), rows, state.cols(), state.cols()};
    }

    /// The squared norm of row i.
    [[nodiscard]] double square(Index i) const {
        return is_sparse() ? kernels::squared_norm(sparse.values + sparse.offsets[i],
                                                   sparse.offsets[i + 1] - sparse.offsets[i])
                           : kernels::squared_norm(dense.row(i), cols);
    }

    /// Starts to fetch a dense row that will be read out of order.
    void prefetch(Index i) const {
        for (Index j = 0; j < std::min<Index>(dense.cols, 1024); j += padded<T>(1)) {
            __builtin_prefetch(dense.row(i) + j);
        }
    }

    /// Calls visit(column, value) for each stored entry of row i.
    template <class Visit>
    void for_entries(Index i, Visit&& visit) const {
        if (is_sparse()) {
            for (Index e = sparse.offsets[i]; e < sparse.offsets[i + 1]; ++e) {
                visit(Index{sparse.columns[e]}, sparse.values[e]);
            }
        } else {
            for (Index j = 0; j < cols; ++j) {
                visit(j, dense(i, j));
            }
        }
    }

    /// Writes row i, with its zeros, to `cols` values.
    template <class V>
    void copy_row(Index i, V* out) const {
        if (is_sparse()) {
            std::fill_n(out, cols, V{});
        }
        for_entries(i, [out](Index j, T value) { out[j] = static_cast<V>(value); });
    }
};

/// The columns of a sparse block as rows. Sums over rows become gathers from it, which need no
/// merging between threads.
template <Real T>
SparseView<T> columns_of(const Block<T>& block) {
    return block.template form<SparseMatrix<T>>([&] { return transposed(block.sparse); }).view();
}

}  // namespace eckart
