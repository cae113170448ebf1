#pragma once

#include <eckart/table.hpp>

namespace eckart::io {

/// Where each wanted name stands among the names. The others are noted in `warnings`.
/// @throws InvalidInput naming those that are missing or ambiguous.
std::vector<Index> match_columns(const std::vector<std::string>& names,
                                 const std::vector<std::string>& wanted,
                                 std::vector<std::string>& warnings);

/// 0, 1, ..., count - 1, without `left_out`.
std::vector<Index> all_columns(Index count, std::optional<Index> left_out = {});

/// The items at these positions. An empty list stands for one that is absent, and stays so.
template <class V>
std::vector<V> pick(const std::vector<V>& items, const std::vector<Index>& positions) {
    std::vector<V> picked;
    for (std::size_t i = 0; i < positions.size() && !items.empty(); ++i) {
        picked.push_back(items[positions[i]]);
    }
    return picked;
}

/// A copy of these distinct columns in precision T, sparse and streamed if the table is.
template <Real T>
Data<T> copy_columns(const Table& table, const std::vector<Index>& columns);

/// The same as a plain matrix.
Matrix<double> matrix_of_columns(const Table& table, const std::vector<Index>& columns);

/// The same, a few rows at a time.
void for_column_pieces(const Table& table, const std::vector<Index>& columns,
                       const std::function<void(const Matrix<double>&)>& take);

void keep_columns(Table& table, const std::vector<Index>& columns);

}  // namespace eckart::io
