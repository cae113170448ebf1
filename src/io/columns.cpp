#include "io/columns.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "data/row_spool.hpp"
#include "io/text.hpp"

namespace eckart::io {
namespace {

constexpr Index absent = -1;

/// Some columns of some rows of a block.
template <Real From>
struct Piece {
    const Block<From>& block;
    Range rows;
    /// For each column of the block, its position among the `cols` that are wanted.
    const std::vector<Index>& targets;
    Index cols;

    /// Calls visit(position, value) for the stored entries of row i.
    template <class Visit>
    void for_entries(Index i, Visit&& visit) const {
        block.for_entries(rows.begin + i, [&](Index j, From value) {
            if (targets[j] != absent) {
                visit(targets[j], value);
            }
        });
    }

    template <Real T>
    [[nodiscard]] Matrix<T> matrix() const {
        Matrix<T> values = Matrix<T>::Zero(rows.size(), cols);
        for (Index i = 0; i < rows.size(); ++i) {
            for_entries(i, [&](Index j, From value) { values(i, j) = static_cast<T>(value); });
        }
        return values;
    }

    template <Real T>
    [[nodiscard]] Data<T> data() const {
        if (!block.is_sparse()) {
            return dense(matrix<T>());
        }
        SparseMatrix<T> m;
        for (Index i = 0; i < rows.size(); ++i) {
            for_entries(i, [&](Index j, From value) {
                m.values.push_back(static_cast<T>(value));
                m.columns.push_back(static_cast<std::int32_t>(j));
            });
            m.offsets.push_back(std::ssize(m.values));
        }
        return csr(std::move(m.values), std::move(m.columns), std::move(m.offsets), cols);
    }
};

template <class Take>
void for_table_pieces(const Table& table, const std::vector<Index>& columns, Take&& take) {
    std::vector<Index> targets(table.cols(), absent);
    for (Index j = 0; j < std::ssize(columns); ++j) {
        targets[columns[j]] = j;
    }
    const auto cut = [&]<Real From>(const Block<From>& block) {
        for_pieces({0, block.rows}, grain_for(4 + block.row_cost() / 4), [&](Range rows) {
            take(Piece<From>{block, rows, targets, std::ssize(columns)});
        });
    };
    std::visit([&](const auto& x) { for_blocks(x, cut); }, table.data);
}

/// Where the files hold an entry of a copy of these columns.
auto locate_among(const Table& table, const std::vector<Index>& columns) {
    return [locate = table.locate, columns](Index i, Index j) { return locate(i, columns[j]); };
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
    RowSpool<T> copy;
    if (table.memory) {
        copy.spill({*table.memory});
        copy.set_origin({}, locate_among(table, columns));
    }
    for_table_pieces(table, columns,
                     [&](const auto& piece) { copy.append(piece.template data<T>()); });
    return copy.finish();
}

template Data<float> copy_columns(const Table&, const std::vector<Index>&);
template Data<double> copy_columns(const Table&, const std::vector<Index>&);

Matrix<double> matrix_of_columns(const Table& table, const std::vector<Index>& columns) {
    Matrix<double> all = allocate<double>(table.rows(), std::ssize(columns));
    Index first = 0;
    for_column_pieces(table, columns, [&](const Matrix<double>& piece) {
        all.middleRows(first, piece.rows()) = piece;
        first += piece.rows();
    });
    return all;
}

void for_column_pieces(const Table& table, const std::vector<Index>& columns,
                       const std::function<void(const Matrix<double>&)>& take) {
    for_table_pieces(table, columns,
                     [&](const auto& piece) { take(piece.template matrix<double>()); });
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
    table.locate = locate_among(table, columns);
}

}  // namespace eckart::io
