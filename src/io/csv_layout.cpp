#include "io/csv_layout.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <unordered_set>

#include "io/table_builder.hpp"

namespace eckart::io {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t sample_records = 1000;

using Fields = std::span<const Field>;

bool is_number(const Field& field) { return field.number().has_value(); }

/// Whether the field is a name or a date, and no attempt at a number such as "$1,200" or "5%".
bool is_word(const Field& field) {
    if (is_number(field) || field.is_missing()) {
        return false;
    }
    const std::size_t digit = field.text.find_first_of("0123456789");
    return digit == npos || field.text.find_first_of("-/:_", digit) != npos ||
           std::any_of(field.text.begin(), field.text.end(),
                       [](unsigned char c) { return std::isalpha(c) != 0; });
}

/// The fields' values, or nothing unless all are numbers.
std::vector<double> values_of(Fields fields) {
    std::vector<double> values;
    for (const Field& field : fields) {
        if (!is_number(field)) {
            return {};
        }
        values.push_back(*field.number());
    }
    return values;
}

/// Whether the values are in an order that labels such as years have, and data rarely.
bool rise_like_labels(const std::vector<double>& values) {
    constexpr std::size_t too_many_for_chance = 8;
    bool even = values.size() >= 3;
    for (std::size_t j = 1; j < values.size(); ++j) {
        if (!(values[j] > values[j - 1])) {
            return false;
        }
        even = even && values[j] - values[j - 1] == values[1] - values[0];
    }
    return even || values.size() >= too_many_for_chance;
}

bool count_from_zero(Fields fields) {
    for (std::size_t j = 0; j < fields.size(); ++j) {
        if (fields[j].text != std::to_string(j)) {
            return false;
        }
    }
    return true;
}

/// Whether a first record of numbers names the columns, given the fields below those numbers.
bool numbers_are_names(Fields first, Fields below, bool has_corner, Index line) {
    const auto is_quoted = [](const Field& field) { return field.quoted; };
    if (std::all_of(first.begin(), first.end(), is_quoted) &&
        std::none_of(below.begin(), below.end(), is_quoted)) {
        return true;
    }
    const bool fractions_below = std::any_of(below.begin(), below.end(), [](const Field& field) {
        return field.text.find('.') != npos;
    });
    // pandas numbers the columns that have no names.
    if (first.size() > 1 && count_from_zero(first) && fractions_below) {
        return true;
    }
    constexpr std::size_t short_row = 4;
    if (rise_like_labels(values_of(first)) && !rise_like_labels(values_of(below)) &&
        (has_corner || fractions_below || first.size() > short_row)) {
        throw InvalidInput(fmt::format(
            "line {}: these rising numbers could be data or the names of the columns; pass "
            "--header or --no-header",
            line));
    }
    return false;
}

bool names_all(Fields fields, const std::vector<std::string>& wanted) {
    std::unordered_set<std::string> names;
    for (const Field& field : fields) {
        names.insert(field.unescaped());
    }
    return !wanted.empty() && std::all_of(wanted.begin(), wanted.end(),
                                          [&](const auto& name) { return names.contains(name); });
}

bool starts_with_header(std::span<const Record> records, Dialect dialect) {
    const std::vector<Field> first = fields_of(records.front(), dialect);
    if (std::none_of(first.begin(), first.end(), is_number)) {
        return !std::all_of(first.begin(), first.end(), std::mem_fn(&Field::is_missing));
    }
    const std::vector<Field> second = fields_of(records[records.size() > 1 ? 1 : 0], dialect);
    const bool has_corner = !is_number(first.front());
    const Fields rest = Fields(first).subspan(has_corner ? 1 : 0);
    const Fields below = Fields(second).subspan(has_corner ? 1 : 0);
    if (first.front().text.empty()) {
        // Over numbers that are no index, an empty corner is more likely a missing value.
        if (!is_number(second.front()) || second.front().quoted || count_from_zero(rest) ||
            std::any_of(rest.begin(), rest.end(), is_word)) {
            return true;
        }
    } else if (is_id_name(first.front().text) && !is_id_name(second.front().text)) {
        return true;
    }
    // Words among the numbers are taken as data, where they are an error that offers --header.
    return std::all_of(rest.begin(), rest.end(), is_number) &&
           numbers_are_names(rest, below, has_corner, records.front().line);
}

/// By majority, so that a stray word among numbers is an error and does not cost the column.
bool first_fields_are_words(std::span<const Record> rows, Dialect dialect) {
    const std::size_t step = rows.size() / sample_records + 1;
    Index words_less_numbers = 0;
    for (std::size_t i = 0; i < rows.size(); i += step) {
        const Field field = FieldCursor(rows[i], dialect).next();
        words_less_numbers += is_word(field) ? 1 : field.is_missing() ? 0 : -1;
    }
    return words_less_numbers > 0;
}

std::optional<Index> chosen_id_field(const CsvLayout& layout, const std::string& id) {
    if (id.empty()) {
        return std::nullopt;
    }
    const auto named = std::find(layout.names.begin(), layout.names.end(), id);
    if (named != layout.names.end()) {
        return named - layout.names.begin();
    }
    if (const auto number = parse_integer(id); number && *number >= 1 && *number <= layout.width) {
        return *number - 1;
    }
    throw InvalidInput(fmt::format("there is no id column \"{}\"; give a name or a number up to {}",
                                   excerpt(id), layout.width));
}

std::optional<Index> likely_id_field(const CsvLayout& layout, std::span<const Record> rows,
                                     Dialect dialect, const std::vector<std::string>& wanted) {
    if (layout.has_header) {
        const std::string& name = layout.names.front();
        if (std::find(wanted.begin(), wanted.end(), name) != wanted.end()) {
            return std::nullopt;
        }
        if (layout.width > 1 && (name.empty() || is_id_name(name))) {
            return 0;
        }
    }
    const bool words = layout.width > 1 && first_fields_are_words(rows, dialect);
    return words ? std::optional<Index>(0) : std::nullopt;
}

/// How often the character occurs outside quotes.
Index count_unquoted(std::string_view line, char wanted) {
    bool quoted = false;
    return std::count_if(line.begin(), line.end(), [&](char c) {
        quoted = quoted != (c == '"');
        return c == wanted && !quoted;
    });
}

}  // namespace

Dialect find_dialect(std::string_view text) {
    constexpr std::size_t sample_bytes = 1 << 20;
    std::vector<Record> lines = split_records(text.substr(0, sample_bytes));
    lines.resize(std::min<std::size_t>(lines.size(), 5));
    if (lines.empty()) {
        return {};
    }
    const auto refuse = [&](std::string_view separators) {
        throw InvalidInput(fmt::format(
            "the fields are separated by {}, and only commas are read; save the file with "
            "commas between fields and points in numbers",
            separators));
    };
    const auto in_most_lines = [&](char c) {
        const auto has_it = [c](const Record& line) { return count_unquoted(line.text, c) > 0; };
        return 2 * std::count_if(lines.begin(), lines.end(), has_it) > std::ssize(lines);
    };
    // Ids may hold any character, but then the header does not.
    const auto separates = [&](char c) {
        const std::string_view first = lines.front().text;
        const bool pads_commas = first.find(std::string{',', c}) != npos;
        return in_most_lines(c) && !pads_commas &&
               (count_unquoted(first, c) > 0 || count_unquoted(first, ',') == 0);
    };
    for (const auto& [c, name] : {std::pair(';', "semicolons"), {'\t', "tabs"}, {'|', "bars"}}) {
        if (separates(c)) {
            refuse(name);
        }
    }
    if (in_most_lines(' ') && !in_most_lines(',')) {
        refuse("spaces");
    }
    return {};
}

CsvLayout find_layout(std::span<const Record> records, Dialect dialect,
                      const ReadOptions& options) {
    CsvLayout layout;
    const std::vector<Field> first = fields_of(records.front(), dialect);
    layout.has_header =
        options.header ? *options.header
                       : names_all(first, options.columns) || starts_with_header(records, dialect);
    layout.width = std::ssize(first);
    const auto rows = records.subspan(layout.has_header ? 1 : 0);
    if (rows.empty()) {
        throw NoRows("there is a line of column names but no rows of numbers");
    }
    if (layout.has_header) {
        for (const Field& field : first) {
            layout.names.push_back(text_of(field, records.front().line));
        }
        // R leaves out the name of its column of row names.
        const std::vector<Field> row = fields_of(rows.front(), dialect);
        if (row.size() == first.size() + 1 && is_number(row.back()) && row.front().quoted &&
            !first.front().text.empty() && first.front().quoted) {
            layout.names.insert(layout.names.begin(), "");
            ++layout.width;
        }
    }
    layout.id_field = options.id ? chosen_id_field(layout, *options.id)
                                 : likely_id_field(layout, rows, dialect, options.columns);
    return layout;
}

bool is_id_name(std::string_view name) {
    constexpr std::array<std::string_view, 8> whole_names = {
        "id", "index", "rowid", "rowname", "rownames", "row.names", "row_names", "unnamed: 0"};
    const std::string lower = lowercase(name);
    if (std::find(whole_names.begin(), whole_names.end(), lower) != whole_names.end()) {
        return true;
    }
    if (name.size() < 3 || !lower.ends_with("id")) {
        return false;
    }
    // The word must stand apart, as in user_id or UserId but not in acid or GRID.
    const auto before = static_cast<unsigned char>(name[name.size() - 3]);
    return std::string_view("_ .-").find(static_cast<char>(before)) != npos ||
           (std::islower(before) != 0 && name[name.size() - 2] == 'I');
}

std::string text_of(const Field& field, Index line) {
    if (!is_utf8(field.text)) {
        throw InvalidInput(fmt::format(
            "line {}: \"{}\" is not UTF-8 text; name the file's encoding, as in --encoding cp1252",
            line, excerpt(field.text)));
    }
    return field.unescaped();
}

}  // namespace eckart::io
