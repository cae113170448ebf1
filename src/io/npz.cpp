// NumPy's .npz archives: named dense arrays, or the parts of a SciPy sparse matrix.

#include <fmt/format.h>
#include <zip.h>

#include "io/array.hpp"
#include "io/columns.hpp"
#include "io/coordinates.hpp"
#include "io/readers.hpp"
#include "io/text.hpp"

namespace eckart::io {
namespace {

constexpr std::string_view member_suffix = ".npy";

class Archive {
public:
    explicit Archive(std::string_view bytes) {
        zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
        zip_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
        if (!zip_) {
            zip_source_free(source);
            throw InvalidInput("the zip archive is truncated or damaged");
        }
        for (zip_int64_t i = 0; i < zip_get_num_entries(zip_.get(), 0); ++i) {
            const char* name = zip_get_name(zip_.get(), i, 0);
            if (const std::string_view member = name != nullptr ? name : "";
                member.ends_with(member_suffix)) {
                names_.emplace_back(member.substr(0, member.size() - member_suffix.size()));
            }
        }
    }

    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    [[nodiscard]] bool has(std::string_view name) const {
        return std::find(names_.begin(), names_.end(), name) != names_.end();
    }

    /// Returns use(array), and puts the array's name to any fault in it.
    template <class Use>
    auto with(const std::string& name, Use&& use, std::size_t enough_bytes = SIZE_MAX) const {
        try {
            return use(parse_npy(extract(name, enough_bytes)));
        } catch (const InvalidInput& fault) {
            throw InvalidInput(fmt::format("array \"{}\": {}", excerpt(name), fault.what()));
        }
    }

private:
    [[nodiscard]] Bytes extract(const std::string& name, std::size_t enough_bytes) const {
        const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
            zip_fopen(zip_.get(), (name + std::string(member_suffix)).c_str(), 0), zip_fclose);
        if (!member) {
            throw InvalidInput(fmt::format("cannot be read: {}", zip_strerror(zip_.get())));
        }
        const auto read_piece = [&](char* place, std::size_t room) {
            const zip_int64_t count = zip_fread(member.get(), place, room);
            if (count < 0) {
                throw InvalidInput(
                    fmt::format("the data is damaged: {}", zip_file_strerror(member.get())));
            }
            return static_cast<std::size_t>(count);
        };
        const auto in = std::make_shared<ByteStream>(Pull(read_piece));
        return enough_bytes == SIZE_MAX ? in->rest() : Bytes{in->peek(enough_bytes), in};
    }

    std::unique_ptr<zip_t, void (*)(zip_t*)> zip_ = {nullptr, zip_discard};
    std::vector<std::string> names_;
};

/// For each entry of a compressed matrix, the row or column that the offsets put it in.
std::vector<Index> expand_offsets(const std::vector<Index>& offsets, Index lines, Index stored) {
    if (offsets.empty() || std::ssize(offsets) - 1 != lines || offsets.front() != 0 ||
        offsets.back() != stored || !std::is_sorted(offsets.begin(), offsets.end())) {
        throw InvalidInput(
            fmt::format("array \"indptr\" must rise from 0 to the {} stored values in {} steps",
                        stored, lines));
    }
    std::vector<Index> positions(stored);
    for (Index line = 0; line < lines; ++line) {
        std::fill(positions.begin() + offsets[line], positions.begin() + offsets[line + 1], line);
    }
    return positions;
}

template <Real T>
std::vector<Entry<T>> entries_of(const std::vector<Index>& rows, const std::vector<Index>& columns,
                                 const std::vector<T>& values, const std::vector<Index>& shape) {
    if (rows.size() != values.size() || columns.size() != values.size()) {
        throw InvalidInput(fmt::format("the file has {} values for {} row and {} column indices",
                                       values.size(), rows.size(), columns.size()));
    }
    check_sparse_shape(shape[0], shape[1], std::ssize(values), "the header gives");
    std::vector<Entry<T>> entries(values.size());
    for (std::size_t e = 0; e < values.size(); ++e) {
        const Index i = rows[e];
        const Index j = columns[e];
        if (i < 0 || i >= shape[0] || j < 0 || j >= shape[1]) {
            throw InvalidInput(fmt::format("the index [{}, {}] lies outside the shape of {} x {}",
                                           i, j, shape[0], shape[1]));
        }
        entries[e] = {static_cast<std::int32_t>(i), static_cast<std::int32_t>(j), values[e]};
    }
    return entries;
}

template <Real T>
Data<T> sparse_data(const Archive& archive, const std::string& layout,
                    const std::vector<T>& values) {
    const auto integers = [&](const char* name) { return archive.with(name, numbers_of<Index>); };
    const std::vector<Index> shape = integers("shape");
    if (shape.size() != 2) {
        throw InvalidInput(fmt::format("the sparse array has {}, where a matrix has 2",
                                       counted(std::ssize(shape), "dimension")));
    }
    const Index stored = std::ssize(values);
    std::vector<Index> rows;
    std::vector<Index> columns;
    if (layout == "csr") {
        rows = expand_offsets(integers("indptr"), shape[0], stored);
        columns = integers("indices");
    } else if (layout == "csc") {
        rows = integers("indices");
        columns = expand_offsets(integers("indptr"), shape[1], stored);
    } else if (layout == "coo") {
        rows = integers("row");
        columns = integers("col");
    } else {
        throw InvalidInput(fmt::format(
            "the sparse format \"{}\" is not supported; save it after .tocsr()", excerpt(layout)));
    }
    return compress<T>(entries_of(rows, columns, values, shape), {0, shape[0]}, shape[1]);
}

Table read_sparse(const Archive& archive) {
    const std::vector<std::string> format = archive.with("format", strings_of);
    const std::string layout = format.empty() ? "" : format.front();
    const Array values = archive.with("data", std::identity());
    Table table = values.fits_float()
                      ? Table{sparse_data(archive, layout, numbers_of<float>(values))}
                      : Table{sparse_data(archive, layout, numbers_of<double>(values))};
    table.format = ".npz";
    return table;
}

/// X, or the only array, or the only one with rows and columns.
std::string choose_array(const Archive& archive) {
    if (archive.has("X") || archive.names().size() == 1) {
        return archive.has("X") ? "X" : archive.names().front();
    }
    std::vector<std::string> matrices;
    for (const std::string& name : archive.names()) {
        constexpr std::size_t header_bytes = 1 << 16;
        const auto is_matrix = [](const Array& a) { return a.shape.size() >= 2 && !a.is_text(); };
        try {
            if (archive.with(name, is_matrix, header_bytes)) {
                matrices.push_back(name);
            }
        } catch (const InvalidInput&) {
            // Labels are often pickled objects, and such an array is no candidate.
            continue;
        }
    }
    if (matrices.size() != 1) {
        throw InvalidInput(fmt::format(
            "{} of the arrays {} are matrices of numbers, and none is named X; choose with --array",
            matrices.size(), listed(archive.names())));
    }
    return matrices.front();
}

Table read_dense(const Archive& archive, const ReadOptions& options) {
    const std::string name = options.array ? *options.array : choose_array(archive);
    if (!archive.has(name)) {
        throw InvalidInput(fmt::format("there is no array \"{}\" among {}", excerpt(name),
                                       listed(archive.names())));
    }
    Table table{archive.with(name, data_of)};
    table.format = fmt::format("array {} of a .npz", excerpt(name));
    return table;
}

/// The first of these arrays that is present. Names are a convenience, so bad ones only warn.
std::vector<std::string> read_names(const Archive& archive,
                                    std::initializer_list<const char*> candidates, Index count,
                                    std::vector<std::string>& warnings) {
    for (const char* candidate : candidates) {
        if (!archive.has(candidate)) {
            continue;
        }
        try {
            auto names = archive.with(candidate, strings_of);
            if (std::ssize(names) == count) {
                return names;
            }
            warnings.push_back(fmt::format("array \"{}\" is not used: it has {} names, not {}",
                                           candidate, names.size(), count));
        } catch (const InvalidInput& fault) {
            warnings.push_back(fmt::format("names are not used: {}", fault.what()));
        }
    }
    return {};
}

}  // namespace

void read_npz(ByteStream& in, const ReadOptions& options, TableBuilder& out) {
    if (out.is_streamed()) {
        throw InvalidInput(
            "a .npz archive cannot be streamed; save a dense array with numpy.save, or a sparse "
            "one as Matrix Market or svmlight");
    }
    const Bytes bytes = in.rest();
    const Archive archive(bytes.view);
    if (archive.names().empty()) {
        throw InvalidInput(
            "this zip archive or workbook holds no NumPy arrays; unpack it, or save it as CSV");
    }
    const bool sparse = archive.has("format") && archive.has("shape") && archive.has("data");
    Table table = sparse && !options.array ? read_sparse(archive) : read_dense(archive, options);
    table.feature_names =
        read_names(archive, {"feature_names", "vocabulary"}, table.cols(), table.warnings);
    const std::vector<std::string> ids =
        read_names(archive, {"row_names", "sample_names"}, table.rows(), table.warnings);
    if (!options.columns.empty() && !table.feature_names.empty()) {
        keep_columns(table, match_columns(table.feature_names, options.columns, table.warnings));
    }
    std::ranges::for_each(table.warnings, std::bind_front(&TableBuilder::warn, &out));
    out.describe({table.format, table.cols(), table.feature_names, !ids.empty()});
    out.adopt(table.data);
    out.append_ids(ids);
}

}  // namespace eckart::io
