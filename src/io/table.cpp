#include <fmt/format.h>

#include <eckart/model_file.hpp>
#include <eckart/scan.hpp>

#include "io/columns.hpp"
#include "io/readers.hpp"
#include "io/text.hpp"

namespace eckart {
namespace io {
namespace {

using namespace std::string_view_literals;

void read_content(ByteStream& in, const ReadOptions& options, SvmlightReader& svmlight,
                  TableBuilder& out) {
    const std::string_view start = in.peek(32);
    if (start.starts_with("\x93NUMPY")) {
        return read_npy(in, out);
    }
    if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) {
        return read_npz(in, options, out);
    }
    if (options.encoding) {
        in.decode(*options.encoding);
    } else if (start.starts_with("\0\0"sv)) {
        return read_idx(in, out);
    }
    const std::string_view text = without_byte_order_mark(in.peek(1 << 16));
    if (lowercase(text.substr(0, 32)).starts_with("%%matrixmarket")) {
        return read_matrix_market(in, out);
    }
    return SvmlightReader::recognizes(text) ? svmlight.read(in, out) : read_csv(in, options, out);
}

/// Runs work(), and puts the source's name to any fault in it.
void naming(const std::string& source, const std::function<void()>& work) {
    try {
        work();
    } catch (const FileError&) {
        throw;
    } catch (const InvalidInput& fault) {
        throw InvalidInput(fmt::format("{}: {}", source, fault.what()));
    }
}

}  // namespace

Table read_files(const Paths& paths, const ReadOptions& options, const Room& room,
                 const Context& context) {
    if (paths.empty()) {
        throw InvalidOption("no files were given");
    }
    const Scope scope(context);
    TableBuilder out(room, std::ssize(paths));
    SvmlightReader svmlight(options);
    std::string source;
    std::vector<std::string> empty;
    for (const std::filesystem::path& path : paths) {
        source = path == "-" ? "standard input" : printable(path.string());
        naming(source, [&] {
            ByteStream in(path);
            out.start_file(source, in.stamp(), in.is_gzipped());
            try {
                read_content(in, options, svmlight, out);
            } catch (const NoRows&) {
                empty.push_back(source);
                if (empty.size() == paths.size()) {
                    throw;
                }
            }
        });
    }
    if (!empty.empty()) {
        out.warn(fmt::format("there are no rows in {}", listed(empty)));
    }
    naming(source, [&] { svmlight.finish(out); });
    return out.finish();
}

}  // namespace io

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

Table read_table(const Paths& paths, const ReadOptions& options, const Context& context) {
    return io::read_files(paths, options, {}, context);
}

Table scan(const Paths& paths, const ScanOptions& options, const Context& context) {
    const Budget budget =
        options.memory ? Budget{options.memory->bytes} : Budget::within(usable_memory());
    return io::read_files(paths, options.reading, {.budget = budget}, context);
}

}  // namespace eckart
