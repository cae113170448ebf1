#pragma once

#include "core/matrix.hpp"

namespace eckart {

/// Compressed sparse rows. Within a row no column repeats, but the order is free.
template <Real T>
struct SparseView {
    const T* values = nullptr;
    const std::int32_t* columns = nullptr;
    const std::int64_t* offsets = nullptr;
    Index rows = 0;
    Index cols = 0;

    [[nodiscard]] Index stored() const { return offsets[rows] - offsets[0]; }
    [[nodiscard]] SparseView slice(Range r) const {
        return {values, columns, offsets + r.begin, r.size(), cols};
    }
};

template <Real T>
struct SparseMatrix {
    std::vector<T> values;
    std::vector<std::int32_t> columns;
    std::vector<std::int64_t> offsets = {0};
    Index cols = 0;

    [[nodiscard]] SparseView<T> view() const {
        return {values.data(), columns.data(), offsets.data(), std::ssize(offsets) - 1, cols};
    }
};

/// The transpose, with the entries of each row in order.
template <Real T>
SparseMatrix<T> transposed(SparseView<T> m);

}  // namespace eckart
