#pragma once

#include <eckart/core.hpp>
#include <filesystem>

namespace eckart {

/// One file, or several that form one table.
struct Paths : std::vector<std::filesystem::path> {
    using vector::vector;
    Paths(vector paths) : vector(std::move(paths)) {}
    template <std::convertible_to<std::filesystem::path> Path>
    Paths(const Path& path) : vector(1, path) {}
};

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
    /// Whether the indices of a svmlight file count from 0. Unset means that they do if one is 0.
    std::optional<bool> zero_based = {};
    /// The columns of a svmlight file. Unset means as many as its highest index calls for.
    std::optional<Index> n_features = {};
};

/// A name for each row, or none at all. They are on disk if the rows are.
class RowIds {
public:
    struct Store;

    RowIds() = default;
    explicit RowIds(std::shared_ptr<const Store> store) : store_(std::move(store)) {}

    [[nodiscard]] Index size() const;
    [[nodiscard]] bool empty() const { return size() == 0; }
    /// Those of `count` rows from `first`, or none if there are none.
    [[nodiscard]] std::vector<std::string> slice(Index first, Index count) const;
    [[nodiscard]] std::vector<std::string> all() const { return slice(0, size()); }

private:
    std::shared_ptr<const Store> store_;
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
    /// They are no part of the data.
    RowIds row_ids = {};
    std::string id_name = {};
    /// Sentences for the user about what was left out or looks wrong.
    std::vector<std::string> warnings = {};
    /// For CSV: the field of each column, from 1.
    std::vector<Index> fields = {};
    /// Where the files hold an entry of the data, in words.
    std::function<std::string(Index row, Index column)> locate = {};
    /// The budget in bytes, if the data is streamed.
    std::optional<Index> memory = {};

    [[nodiscard]] Index rows() const;
    [[nodiscard]] Index cols() const;
    [[nodiscard]] bool is_sparse() const;
    [[nodiscard]] bool is_float() const { return std::holds_alternative<Data<float>>(data); }
    /// The data in precision T, copied only if it is held in the other.
    template <Real T>
    [[nodiscard]] Data<T> as() const;
};

/// Reads CSV, .npy, .npz (dense or SciPy's sparse), Matrix Market, svmlight or IDX into memory,
/// gzipped or not. The content tells the format, and "-" is standard input. Sparse files stay
/// sparse. Several files need the same columns, and their rows follow one another.
///
///     auto table = read_table("wine.csv");
///     auto pca = fit(table.as<double>(), PcaOptions{.n_components = 3});
///
/// @throws InvalidInput naming the file, the place and the cause.
Table read_table(const Paths& paths, const ReadOptions& options = {}, const Context& context = {});

}  // namespace eckart
