#include <fmt/format.h>

#include <eckart/table.hpp>

#include "io/columns.hpp"
#include "io/readers.hpp"
#include "io/text.hpp"

namespace eckart {
namespace {

using namespace std::string_view_literals;

Table read_content(const io::Bytes& bytes, const ReadOptions& options) {
    const std::string_view start = bytes.view.substr(0, 32);
    if (start.starts_with("\x93NUMPY")) {
        return io::read_npy(bytes);
    }
    if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) {
        return io::read_npz(bytes.view, options);
    }
    if (start.starts_with("\0\0"sv) && !options.encoding) {
        return io::read_idx(bytes);
    }
    if (io::lowercase(io::without_byte_order_mark(start)).starts_with("%%matrixmarket")) {
        return io::read_matrix_market(bytes.view);
    }
    return io::read_csv(bytes.view, options);
}

Table read_file(const std::filesystem::path& path, const ReadOptions& options) {
    const io::Bytes bytes = io::read_bytes(path);
    const bool gzipped = io::is_gzip(bytes.view);
    Table table = read_content(gzipped ? io::gunzip(bytes.view) : bytes, options);
    if (gzipped) {
        table.format += ", gzipped";
    }
    if (!options.columns.empty() && !table.feature_names.empty()) {
        io::keep_columns(table,
                         io::match_columns(table.feature_names, options.columns, table.warnings));
    }
    return table;
}

}  // namespace

Index Table::rows() const {
    return std::visit([](const auto& x) { return x.rows(); }, data);
}

Index Table::cols() const {
    return std::visit([](const auto& x) { return x.cols(); }, data);
}

bool Table::is_sparse() const {
    return std::visit([](const auto& x) { return x.is_sparse(); }, data);
}

template <Real T>
Data<T> Table::as() const {
    const auto* held = std::get_if<Data<T>>(&data);
    return held != nullptr ? *held : io::copy_columns<T>(*this, io::all_columns(cols()));
}

template Data<float> Table::as() const;
template Data<double> Table::as() const;

std::string Table::locate(Index row, Index column) const {
    const std::string name = feature_names.empty() ? "" : feature_names.at(column);
    if (!lines.empty()) {
        return fmt::format("{}: {}", source,
                           io::place_in_csv(lines.at(row), fields.at(column), name));
    }
    return fmt::format("{}: row {}, column {} ({}counting from 1)", source, row + 1, column + 1,
                       name.empty() ? "" : fmt::format("\"{}\", ", io::excerpt(name)));
}

Table read_table(const std::filesystem::path& path, const ReadOptions& options,
                 const Context& context) {
    const Scope scope(context);
    const std::string source = path == "-" ? "standard input" : io::printable(path.string());
    try {
        Table table = read_file(path, options);
        table.source = source;
        return table;
    } catch (const InvalidInput& fault) {
        throw InvalidInput(fmt::format("{}: {}", source, fault.what()));
    }
}

}  // namespace eckart
