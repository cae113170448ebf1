// The Matrix Market exchange format, in its real forms.

#include <fmt/format.h>

#include <span>

#include "core/matrix.hpp"
#include "io/coordinates.hpp"
#include "io/readers.hpp"
#include "io/text.hpp"

namespace eckart::io {
namespace {

constexpr Index cost_of_a_line = 16;

/// The words of one line, taken in order.
class Words {
public:
    explicit Words(const Record& record) : rest_(record.text), line_(record.line) {}

    std::string_view word(std::string_view meaning) {
        const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
        const std::string_view word(rest_.begin(),
                                    std::find_if(rest_.begin(), rest_.end(), is_space));
        if (word.empty()) {
            fail(fmt::format("the {} is missing", meaning));
        }
        rest_ = trimmed(rest_.substr(word.size()));
        return word;
    }

    Index integer(std::string_view meaning, Index least, Index most) {
        const std::string_view text = word(meaning);
        const std::optional<Index> value = parse_integer(text);
        if (!value || *value < least || *value > most) {
            fail(fmt::format("the {} is \"{}\", but must be from {} to {}", meaning, excerpt(text),
                             least, most));
        }
        return *value;
    }

    double number() {
        const std::string_view text = word("value");
        const std::optional<double> value = parse_number(text);
        if (!value) {
            fail(fmt::format("\"{}\" is not a number", excerpt(text)));
        }
        return *value;
    }

    std::string choice(std::string_view meaning, const std::vector<std::string>& supported) {
        std::string chosen = lowercase(word(meaning));
        if (std::find(supported.begin(), supported.end(), chosen) == supported.end()) {
            fail(fmt::format("the {} \"{}\" is not supported, only {}", meaning, excerpt(chosen),
                             listed(supported)));
        }
        return chosen;
    }

    void expect_end() const {
        if (!rest_.empty()) {
            fail(fmt::format("\"{}\" follows where the line should end", excerpt(rest_)));
        }
    }

    [[noreturn]] void fail(std::string_view cause) const {
        throw InvalidInput(fmt::format("line {}: {}", line_, cause));
    }

private:
    std::string_view rest_;
    Index line_;
};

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

void add_mirror_images(Coordinates<double>& entries, double mirror, std::span<const Record> lines) {
    std::optional<bool> lower_is_stored;
    for (std::size_t e = 0; e < lines.size(); ++e) {
        const Index i = entries.rows[e];
        const Index j = entries.columns[e];
        if (i == j) {
            if (mirror < 0 && entries.values[e] != 0) {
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
        entries.rows.push_back(j);
        entries.columns.push_back(i);
        entries.values.push_back(mirror * entries.values[e]);
    }
}

Data<double> read_coordinates(const Header& header, std::span<const Record> lines) {
    Coordinates<double> entries;
    entries.rows.resize(lines.size());
    entries.columns.resize(lines.size());
    entries.values.resize(lines.size());
    parse_in_parallel(header.stored, cost_of_a_line, [&](Range range) {
        for (Index e = range.begin; e < range.end; ++e) {
            Words words(lines[e]);
            entries.rows[e] = words.integer("row", 1, header.rows) - 1;
            entries.columns[e] = words.integer("column", 1, header.cols) - 1;
            entries.values[e] = header.pattern ? 1 : words.number();
            words.expect_end();
        }
    });
    if (header.mirror != 0) {
        add_mirror_images(entries, header.mirror, lines);
    }
    return compress(entries, header.rows, header.cols);
}

/// The values run down the columns: all of each, or its part of the lower triangle.
Data<double> read_array(const Header& header, std::span<const Record> lines) {
    std::vector<double> values(lines.size());
    parse_in_parallel(header.stored, cost_of_a_line, [&](Range range) {
        for (Index e = range.begin; e < range.end; ++e) {
            Words words(lines[e]);
            values[e] = words.number();
            words.expect_end();
        }
    });
    if (header.mirror == 0) {
        const View<const double> columns{values.data(), header.cols, header.rows, header.rows};
        return dense(transposed<double>(columns));
    }
    Matrix<double> matrix = zeros<double>(header.rows, header.cols);
    auto value = values.begin();
    for (Index j = 0; j < header.cols; ++j) {
        for (Index i = header.mirror > 0 ? j : j + 1; i < header.rows; ++i, ++value) {
            matrix(i, j) = *value;
            matrix(j, i) = header.mirror * *value;
        }
    }
    return dense(std::move(matrix));
}

}  // namespace

Table read_matrix_market(std::string_view text) {
    std::vector<Record> records = split_records(without_byte_order_mark(text));
    Header header = parse_banner(Words(records.front()));
    std::erase_if(records, [](const Record& record) { return record.text.starts_with('%'); });
    if (records.empty()) {
        throw InvalidInput("the file is truncated: it ends before the line with its sizes");
    }
    parse_sizes(Words(records.front()), header);
    const auto lines = std::span<const Record>(records).subspan(1);
    if (std::ssize(lines) != header.stored) {
        Words(records.front())
            .fail(fmt::format("the sizes call for {}, but {} follow; the file is {}",
                              counted(header.stored, "line"), lines.size(),
                              std::ssize(lines) < header.stored ? "truncated" : "damaged"));
    }
    return {.data = header.sparse ? read_coordinates(header, lines) : read_array(header, lines),
            .format = "Matrix Market"};
}

}  // namespace eckart::io
