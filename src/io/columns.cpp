#include "io/columns.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "data/executor.hpp"
#include "io/text.hpp"

namespace eckart::io {
namespace {

constexpr Index absent = -1;

/// Calls visit(row, position among `columns`, value) for their stored entries, row by row.
template <class Visit>
void for_entries_in(const Table& table, const std::vector<Index>& columns, Visit&& visit) {
    std::vector<Index> targets(table.cols(), absent);
    for (Index j = 0; j < std::ssize(columns); ++j) {
        targets[columns[j]] = j;
    }
    const auto visit_block = [&](const auto& block) {
        for (Index i = 0; i < block.rows; ++i) {
            poll_cancellation();
            block.for_entries(i, [&](Index j, auto value) {
                if (targets[j] != absent) {
                    visit(block.first_row + i, targets[j], value);
                }
            });
        }
    };
    Forms forms;
    std::visit(
        [&](const auto& x) {
            x.executor().run({"columns", visit_block}, forms);
        },
        table.data);
}

template <Real T>
Matrix<T> dense_columns(const Table& table, const std::vector<Index>& columns) {
    Matrix<T> matrix = zeros<T>(table.rows(), std::ssize(columns));
    for_entries_in(table, columns,
                   [&](Index i, Index j, auto value) { matrix(i, j) = static_cast<T>(value); });
    return matrix;
}

}  // namespace

std::vector<Index> match_columns(const std::vector<std::string>& names,
                                 const std::vector<std::string>& wanted,
                                 std::vector<std::string>& warnings) {
    if (names == wanted) {
        return all_columns(std::ssize(names));
    }
    std::unordered_multimap<std::string_view, Index> places;
    for (Index j = 0; j < std::ssize(names); ++j) {
        places.emplace(names[j], j);
    }
    std::vector<Index> columns;
    std::vector<bool> used(names.size());
    std::vector<std::string> missing;
    for (const std::string& name : wanted) {
        const auto place = places.find(name);
        if (place == places.end()) {
            missing.push_back(name);
        } else if (places.count(name) > 1 || used[place->second]) {
            throw InvalidInput(fmt::format(
                "the name \"{}\" is repeated, so columns cannot be matched by name; give just the "
                "fitted columns, in their order",
                excerpt(name)));
        } else {
            columns.push_back(place->second);
            used[place->second] = true;
        }
    }
    if (!missing.empty()) {
        throw InvalidInput(fmt::format("{} missing: {}; the file has {}",
                                       missing.size() == 1 ? "a column is" : "columns are",
                                       listed(missing), listed(names)));
    }
    std::vector<std::string> unused;
    for (std::size_t j = 0; j < names.size(); ++j) {
        if (!used[j]) {
            unused.push_back(names[j]);
        }
    }
    if (!unused.empty()) {
        warnings.push_back(
            fmt::format("{} not used: {}", counted(std::ssize(unused), "column"), listed(unused)));
    }
    return columns;
}

std::vector<Index> all_columns(Index count, std::optional<Index> left_out) {
    std::vector<Index> columns;
    for (Index j = 0; j < count; ++j) {
        if (j != left_out) {
            columns.push_back(j);
        }
    }
    return columns;
}

template <Real T>
Data<T> copy_columns(const Table& table, const std::vector<Index>& columns) {
    if (!table.is_sparse()) {
        return dense(dense_columns<T>(table, columns));
    }
    std::vector<T> values;
    std::vector<std::int32_t> indices;
    std::vector<std::int64_t> offsets;
    for_entries_in(table, columns, [&](Index i, Index j, auto value) {
        offsets.resize(i + 1, std::ssize(values));
        values.push_back(static_cast<T>(value));
        indices.push_back(static_cast<std::int32_t>(j));
    });
    offsets.resize(table.rows() + 1, std::ssize(values));
    return csr(std::move(values), std::move(indices), std::move(offsets), std::ssize(columns));
}

template Data<float> copy_columns(const Table&, const std::vector<Index>&);
template Data<double> copy_columns(const Table&, const std::vector<Index>&);

Matrix<double> matrix_of_columns(const Table& table, const std::vector<Index>& columns) {
    return dense_columns<double>(table, columns);
}

void keep_columns(Table& table, const std::vector<Index>& columns) {
    if (columns == all_columns(table.cols())) {
        return;
    }
    if (table.is_float()) {
        table.data = copy_columns<float>(table, columns);
    } else {
        table.data = copy_columns<double>(table, columns);
    }
    table.feature_names = pick(table.feature_names, columns);
    table.fields = pick(table.fields, columns);
}

}  // namespace eckart::io
