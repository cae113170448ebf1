// The Matrix Market exchange format, in its real forms.

#include <fmt/format.h>

#include <bit>
#include <span>

#include "io/array_rows.hpp"
#include "io/entry_sorter.hpp"
#include "io/readers.hpp"
#include "io/text.hpp"
#include "io/words.hpp"

namespace eckart::io {
namespace {

constexpr Index cost_of_a_line = 16;

struct Header {
    bool sparse = false;
    bool pattern = false;
    /// What an entry is multiplied by across the diagonal, or zero if both sides are stored.
    double mirror = 0;
    Index rows = 0;
    Index cols = 0;
    Index stored = 0;
};

Header parse_banner(Words banner) {
    banner.word("banner");
    banner.choice("object", {"matrix"});
    const std::string layout = banner.choice("layout", {"coordinate", "array"});
    const std::string field =
        banner.choice("field", {"real", "double", "integer", "unsigned-integer", "pattern"});
    const std::string symmetry =
        banner.choice("symmetry", {"general", "symmetric", "skew-symmetric"});
    const double sign = symmetry == "symmetric" ? 1 : -1;
    return {layout == "coordinate", field == "pattern", symmetry == "general" ? 0 : sign};
}

void parse_sizes(Words sizes, Header& header) {
    constexpr Index longest_side = std::numeric_limits<std::int32_t>::max();
    header.rows = sizes.integer("number of rows", 1, longest_side);
    header.cols = sizes.integer("number of columns", 1, longest_side);
    if (header.mirror != 0 && header.rows != header.cols) {
        sizes.fail("a symmetric matrix must be square");
    }
    if (header.sparse) {
        header.stored = sizes.integer("number of entries", 0, std::numeric_limits<Index>::max());
    } else if (header.mirror == 0) {
        header.stored = header.rows * header.cols;
    } else {
        header.stored = header.rows * (header.rows + static_cast<Index>(header.mirror)) / 2;
    }
    sizes.expect_end();
}

/// The lines after the header, in batches.
class Body {
public:
    Body(ByteStream& in, Index most_bytes)
        : reader_(in, most_bytes),
          records_(reader_.next()),
          header_(parse_banner(Words(records_.front()))) {
        if (!has_lines()) {
            throw InvalidInput("the file is truncated: it ends before the line with its sizes");
        }
        parse_sizes(Words(records_.front()), header_);
        sizes_line_ = records_.front().line;
        records_.erase(records_.begin());
    }

    [[nodiscard]] const Header& header() const { return header_; }

    void for_batches(const std::function<void(std::span<const Record>)>& take) {
        Index count = 0;
        // A cut file often ends in half a line, and the cut is the fault to name.
        std::exception_ptr fault;
        for (; has_lines(); records_.clear()) {
            count += std::ssize(records_);
            if (fault) {
                std::rethrow_exception(fault);
            }
            try {
                take(records_);
            } catch (const InvalidInput&) {
                fault = std::current_exception();
            }
        }
        if (count != header_.stored) {
            Words({"", sizes_line_})
                .fail(fmt::format("the sizes call for {}, but {} follow; the file is {}",
                                  counted(header_.stored, "line"), count,
                                  count < header_.stored ? "truncated" : "damaged"));
        }
        if (fault) {
            std::rethrow_exception(fault);
        }
    }

private:
    /// Reads on until there are lines that are no comments.
    bool has_lines() {
        const auto is_comment = [](const Record& line) { return line.text.starts_with('%'); };
        while (std::ranges::all_of(records_, is_comment)) {
            if (records_ = reader_.next(); records_.empty()) {
                return false;
            }
        }
        std::erase_if(records_, is_comment);
        return true;
    }

    RecordReader reader_;
    std::vector<Record> records_;
    Header header_;
    Index sizes_line_ = 0;
};

/// `lower_is_stored` is settled by the file's first entry off the diagonal.
void add_mirror_images(std::vector<Entry<double>>& entries, double mirror,
                       std::span<const Record> lines, std::optional<bool>& lower_is_stored) {
    for (std::size_t e = 0; e < lines.size(); ++e) {
        const auto [i, j, value] = entries[e];
        if (i == j) {
            if (mirror < 0 && value != 0) {
                Words(lines[e]).fail("a skew-symmetric matrix has only zeros on its diagonal");
            }
            continue;
        }
        // A file with both triangles would have every entry counted twice.
        if (lower_is_stored.value_or(i > j) != (i > j)) {
            Words(lines[e]).fail(
                "a symmetric file holds one triangle, but this entry is in the other; "
                "mark the file \"general\" if it holds both");
        }
        lower_is_stored = i > j;
        entries.push_back({j, i, mirror * value});
    }
}

void read_coordinates(Body& body, TableBuilder& out) {
    const Header& header = body.header();
    check_sparse_shape(header.rows, header.cols, std::min(header.stored, Index{1} << 40),
                       "the header gives");
    EntrySorter sorter(header.rows, header.cols, out);
    std::optional<bool> lower_is_stored;
    body.for_batches([&](std::span<const Record> lines) {
        std::vector<Entry<double>> entries(lines.size());
        parse_in_parallel(std::ssize(lines), cost_of_a_line, [&](Range range) {
            for (Index e = range.begin; e < range.end; ++e) {
                Words words(lines[e]);
                entries[e] = {
                    static_cast<std::int32_t>(words.integer("row", 1, header.rows) - 1),
                    static_cast<std::int32_t>(words.integer("column", 1, header.cols) - 1),
                    header.pattern ? 1 : words.number()};
                words.expect_end();
            }
        });
        if (header.mirror != 0) {
            add_mirror_images(entries, header.mirror, lines, lower_is_stored);
        }
        sorter.add(entries);
    });
    sorter.finish();
}

/// Part of a column, from the columns of a lower triangle.
void read_mirrored(const Spool& values, const Header& header, Index column, Range rows,
                   double* out) {
    const Index skipped = header.mirror > 0 ? 0 : 1;
    const auto place_of = [&](Index i, Index j) {
        return j * (header.rows - skipped) - j * (j - 1) / 2 + i - j - skipped;
    };
    Index i = rows.begin;
    for (; i < std::min(rows.end, column + skipped); ++i) {
        *out++ = i == column ? 0 : header.mirror * values.items<double>(place_of(column, i), 1)[0];
    }
    values.read(place_of(i, column), rows.end - i, out);
}

/// The values run down the columns: all of each, or its part of the lower triangle.
void read_columns(Body& body, TableBuilder& out) {
    const Header& header = body.header();
    Spool values;
    if (!out.would_hold(8.0 * static_cast<double>(header.rows * header.cols), header.rows)) {
        out.spill();
        values.spill();
    }
    body.for_batches([&](std::span<const Record> lines) {
        std::vector<double> batch(lines.size());
        parse_in_parallel(std::ssize(lines), cost_of_a_line, [&](Range range) {
            for (Index e = range.begin; e < range.end; ++e) {
                Words words(lines[e]);
                batch[e] = words.number();
                words.expect_end();
            }
        });
        values.append(batch.data(), std::ssize(batch));
    });
    const auto read_column = [&](Index j, Range rows, char* place) {
        auto* column = reinterpret_cast<double*>(place);
        header.mirror == 0 ? values.read(j * header.rows + rows.begin, rows.size(), column)
                           : read_mirrored(values, header, j, rows, column);
    };
    append_by_columns({.item_bytes = sizeof(double),
                       .big_endian = std::endian::native == std::endian::big,
                       .fortran_order = true,
                       .shape = {header.rows, header.cols}},
                      read_column, out);
}

}  // namespace

void read_matrix_market(ByteStream& in, TableBuilder& out) {
    Body body(in, out.working_bytes() / 4);
    out.describe({.format = "Matrix Market", .cols = body.header().cols});
    body.header().sparse ? read_coordinates(body, out) : read_columns(body, out);
}

}  // namespace eckart::io
