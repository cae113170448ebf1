#pragma once

#include <eckart/core.hpp>
#include <filesystem>

namespace eckart {

/// Settles what a file leaves open. Whatever is unset is told from the file.
struct ReadOptions {
    /// Whether the first line of a CSV file names the columns.
    std::optional<bool> header = {};
    /// The CSV column that identifies the rows, by name or by number from 1. Empty means none.
    std::optional<std::string> id = {};
    /// The encoding of a CSV file, as iconv names it.
    std::optional<std::string> encoding = {};
    /// The array to take from a .npz file.
    std::optional<std::string> array = {};
    /// If the file names its columns, only these are read, in this order.
    std::vector<std::string> columns = {};
};

/// The numbers in a file, and the names that came with them.
struct Table {
    /// float for files of float32 or of types up to 16 bits, and double for the rest.
    std::variant<Data<float>, Data<double>> data;
    /// The file, as messages name it.
    std::string source = {};
    /// Such as "CSV with a header".
    std::string format = {};
    /// One per column, or empty.
    std::vector<std::string> feature_names = {};
    /// One per row, or empty. They are no part of the data.
    std::vector<std::string> row_ids = {};
    std::string id_name = {};
    /// Sentences for the user about what was left out or looks wrong.
    std::vector<std::string> warnings = {};
    /// For CSV: the line of each row and the field of each column, from 1.
    std::vector<Index> lines = {};
    std::vector<Index> fields = {};

    [[nodiscard]] Index rows() const;
    [[nodiscard]] Index cols() const;
    [[nodiscard]] bool is_sparse() const;
    [[nodiscard]] bool is_float() const { return std::holds_alternative<Data<float>>(data); }
    /// The data in precision T, copied only if it is held in the other.
    template <Real T>
    [[nodiscard]] Data<T> as() const;
    /// Where the file holds an entry of the data, in words.
    [[nodiscard]] std::string locate(Index row, Index column) const;
};

/// Reads CSV, .npy, .npz (dense or SciPy's sparse), Matrix Market or IDX, gzipped or not. The
/// content tells the format, and "-" is standard input. Sparse files stay sparse.
///
///     auto table = read_table("wine.csv");
///     auto pca = fit(table.as<double>(), PcaOptions{.n_components = 3});
///
/// @throws InvalidInput naming the file, the place and the cause.
Table read_table(const std::filesystem::path& path, const ReadOptions& options = {},
                 const Context& context = {});

}  // namespace eckart
