// Turns the records of a CSV file into a matrix.

#include <fmt/format.h>

#include "core/matrix.hpp"
#include "io/columns.hpp"
#include "io/csv_layout.hpp"
#include "io/readers.hpp"

namespace eckart::io {
namespace {

constexpr Index not_fitted = -1;

/// Parses rows, given where each field goes.
class RowParser {
public:
    RowParser(const CsvLayout& layout, Dialect dialect, const std::vector<Index>& fitted_fields,
              Index first_line)
        : layout_(layout),
          dialect_(dialect),
          targets_(layout.width, not_fitted),
          first_line_(first_line) {
        for (Index j = 0; j < std::ssize(fitted_fields); ++j) {
            targets_[fitted_fields[j]] = j;
        }
    }

    /// `id` is null if there is no id field.
    void parse(const Record& record, double* values, std::string* id) const {
        FieldCursor cursor(record, dialect_);
        Index field = 0;
        for (; field < layout_.width && !cursor.done(); ++field) {
            const Index target = targets_[field];
            if (target != not_fitted && cursor.next_bare_number(values[target])) {
                continue;
            }
            const Field cell = cursor.next();
            if (target != not_fitted) {
                values[target] = number_in(cell, record, field);
            } else if (id != nullptr && field == layout_.id_field) {
                *id = text_of(cell, record.line);
            }
        }
        if (field < layout_.width || !cursor.done()) {
            check_width(record);
        }
    }

    void check_width(const Record& record) const {
        if (const Index width = std::ssize(fields_of(record, dialect_)); width != layout_.width) {
            throw InvalidInput(fmt::format(
                "line {}: there {} {}, but line {} has {}; every line needs the same number, with "
                "no title or notes around the table",
                record.line, width == 1 ? "is" : "are", counted(width, "field"), first_line_,
                layout_.width));
        }
    }

private:
    [[nodiscard]] double number_in(const Field& cell, const Record& record, Index field) const {
        if (const std::optional<double> value = cell.number()) {
            return *value;
        }
        check_width(record);
        refuse_line_without_numbers(record);
        const bool nameless = !layout_.has_header || layout_.names[field].empty();
        if (cell.text.empty() && field == layout_.width - 1 && nameless) {
            throw InvalidInput(fmt::format(
                "line {}, column {}: the line ends in a comma, and so in an empty cell; remove the "
                "comma or fill the cell in",
                record.line, field + 1));
        }
        const std::string place =
            place_in_csv(record.line, field + 1, layout_.has_header ? layout_.names[field] : "");
        if (cell.is_missing()) {
            throw InvalidInput(fmt::format(
                "{}: {}, and missing values are not supported; fill it in or remove the row", place,
                cell.text.empty() ? "the cell is empty"
                                  : fmt::format("the cell is \"{}\"", excerpt(cell.text))));
        }
        throw InvalidInput(fmt::format(
            "{}: \"{}\" is not a number; {}", place, excerpt(cell.text),
            record.line == first_line_
                ? "correct it, or pass --header if this line names the columns"
                : "write plain numbers such as -1234.5, remove the column, or name it with --id"));
    }

    void refuse_line_without_numbers(const Record& record) const {
        // Among one or two cells, a single stray word would look like a note.
        const std::vector<Field> fields = fields_of(record, dialect_);
        if (fields.size() > 2 && std::none_of(fields.begin(), fields.end(), [](const Field& field) {
                return field.number().has_value();
            })) {
            throw InvalidInput(fmt::format(
                "line {}: there are no numbers here; remove titles, notes, units and empty rows, "
                "and leave at most one line of column names",
                record.line));
        }
    }

    const CsvLayout& layout_;
    Dialect dialect_;
    std::vector<Index> targets_;
    Index first_line_;
};

std::vector<Index> choose_fields(const CsvLayout& layout, const ReadOptions& options,
                                 std::vector<std::string>& warnings) {
    std::vector<Index> fields = all_columns(layout.width, layout.id_field);
    if (fields.empty()) {
        throw InvalidInput("there are no columns beside the ids");
    }
    const std::vector<std::string> names = pick(layout.names, fields);
    if (layout.has_header && !options.columns.empty()) {
        return pick(fields, match_columns(names, options.columns, warnings));
    }
    const auto likely_id = std::find_if(names.begin(), names.end(), is_id_name);
    if (likely_id != names.end() && !options.id) {
        warnings.push_back(
            fmt::format("column \"{}\" is read as data; if it identifies rows, name it with --id",
                        excerpt(*likely_id)));
    }
    return fields;
}

/// In a file of one column, a blank line between values is an empty cell.
void refuse_gaps(std::span<const Record> rows, Index line_before) {
    for (const Record& row : rows) {
        if (row.line != ++line_before) {
            throw InvalidInput(fmt::format(
                "line {}: the only cell is empty; fill it in or remove the line", row.line - 1));
        }
    }
}

/// Spreadsheets often end in a row of sums, which would be the largest outlier of any fit.
void refuse_totals(const std::string& last_id, Index last_line) {
    const std::string last = lowercase(last_id);
    if (last == "total" || last == "totals" || last == "grand total") {
        throw InvalidInput(fmt::format(
            "line {}: the row \"{}\" looks like a sum of the others; remove it, or rename it if it "
            "is a sample",
            last_line, last_id));
    }
}

/// What the first of several files settled holds for the rest.
ReadOptions following(const Heading& first, ReadOptions options) {
    options.header = !first.feature_names.empty();
    options.id = first.id_field == 0      ? ""
                 : !first.id_name.empty() ? first.id_name
                                          : std::to_string(first.id_field);
    return options;
}

Heading heading_of(const CsvLayout& layout, std::vector<Index> fields) {
    std::vector<std::string> names = pick(layout.names, fields);
    for (Index& field : fields) {
        ++field;
    }
    return {.format = layout.has_header ? "CSV with a header" : "CSV without a header",
            .cols = std::ssize(fields),
            .feature_names = std::move(names),
            .has_ids = layout.id_field.has_value(),
            .id_name = layout.has_header && layout.id_field ? layout.names[*layout.id_field] : "",
            .fields = std::move(fields),
            .id_field = layout.id_field.value_or(-1) + 1};
}

/// Returns the last id.
std::string append_rows(std::span<const Record> rows, const CsvLayout& layout,
                        const RowParser& parser, Index cols, TableBuilder& out) {
    std::vector<Index> lines;
    Index text_bytes = 0;
    for (const Record& row : rows) {
        lines.push_back(row.line);
        text_bytes += std::ssize(row.text);
    }
    // Text too short for its shape has a short line, which is found before memory is claimed.
    for (Index i = 0; i < std::ssize(rows) && std::ssize(rows) * (layout.width - 1) > text_bytes;
         ++i) {
        parser.check_width(rows[i]);
    }
    Matrix<double> matrix(std::ssize(rows), cols);
    std::vector<std::string> ids(layout.id_field ? rows.size() : 0);
    parse_in_parallel(matrix.rows(), 16 * layout.width, [&](Range range) {
        for (Index i = range.begin; i < range.end; ++i) {
            parser.parse(rows[i], &matrix(i, 0), layout.id_field ? &ids[i] : nullptr);
        }
    });
    out.append(dense(matrix));
    out.append_ids(ids);
    out.append_lines(lines);
    return ids.empty() ? "" : ids.back();
}

}  // namespace

std::string place_in_csv(Index line, Index field, std::string_view name) {
    return fmt::format("line {}, column {}{}", line, field,
                       name.empty() ? "" : fmt::format(" (\"{}\")", excerpt(name)));
}

void read_csv(ByteStream& in, const ReadOptions& given, TableBuilder& out) {
    if (in.peek(4096).find('\0') != std::string_view::npos) {
        throw InvalidInput(
            "this is not UTF-8 text, .npy, .npz, Matrix Market or IDX; if it is text, name its "
            "encoding, as in --encoding utf-16");
    }
    const Heading* first = out.first_heading();
    const ReadOptions options =
        first != nullptr && !first->fields.empty() ? following(*first, given) : given;
    const Dialect dialect = find_dialect(without_byte_order_mark(in.peek(1 << 20)));
    RecordReader reader(in, out.working_bytes() / 4, record_end_in(dialect));
    std::vector<Record> records = reader.next();
    if (records.empty()) {
        throw NoRows("the file is empty");
    }
    const CsvLayout layout = find_layout(records, dialect, options);
    std::vector<std::string> warnings;
    const std::vector<Index> fields = choose_fields(layout, options, warnings);
    std::ranges::for_each(warnings, std::bind_front(&TableBuilder::warn, &out));
    out.describe(heading_of(layout, fields));
    const RowParser parser(layout, dialect, fields, records.front().line);
    records.erase(records.begin(), records.begin() + (layout.has_header ? 1 : 0));

    Index last_line = records.front().line - 1;
    std::string last_id;
    for (; !records.empty(); records = reader.next()) {
        if (layout.width == 1) {
            refuse_gaps(records, last_line);
        }
        last_id = append_rows(records, layout, parser, std::ssize(fields), out);
        last_line = records.back().line;
    }
    refuse_totals(last_id, last_line);
}

}  // namespace eckart::io
