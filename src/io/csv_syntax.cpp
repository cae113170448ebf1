#include "io/csv_syntax.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

namespace eckart::io {
namespace {

constexpr auto npos = std::string_view::npos;

std::size_t closing_quote(std::string_view text, std::size_t opening) {
    std::size_t quote = text.find('"', opening + 1);
    while (quote != npos && text.substr(quote).starts_with("\"\"")) {
        quote = text.find('"', quote + 2);
    }
    return quote;
}

}  // namespace

std::string Field::unescaped() const {
    std::string result;
    for (std::size_t i = 0; i < text.size(); i += quoted && text[i] == '"' ? 2 : 1) {
        result += text[i];
    }
    return result;
}

bool Field::is_missing() const {
    constexpr std::array<std::string_view, 10> spellings = {"",     "na",   "n/a", "#n/a", "nan",
                                                            "null", "none", "?",   "-",    "."};
    return std::find(spellings.begin(), spellings.end(), lowercase(trimmed(text))) !=
           spellings.end();
}

void FieldCursor::step_over(std::size_t length) {
    done_ = length >= rest_.size();
    rest_.remove_prefix(done_ ? rest_.size() : length + 1);
}

Field FieldCursor::next() {
    const std::size_t start = rest_.find_first_not_of(' ');
    if (start == npos || rest_[start] != '"') {
        const std::string_view text = rest_.substr(0, rest_.find(dialect_.delimiter));
        step_over(text.size());
        return {trimmed(text), false};
    }
    const std::size_t closing = closing_quote(rest_, start);
    if (closing == npos) {
        throw InvalidInput(
            fmt::format("line {}: a quote is never closed; the file may be truncated", line_));
    }
    const std::size_t end = std::min(rest_.find(dialect_.delimiter, closing), rest_.size());
    const std::string_view stray = trimmed(rest_.substr(closing + 1, end - closing - 1));
    if (!stray.empty()) {
        throw InvalidInput(fmt::format(
            "line {}: \"{}\" follows a closing quote; separate fields with commas, and double any "
            "quote inside a field",
            line_, excerpt(stray)));
    }
    const Field field{rest_.substr(start + 1, closing - start - 1), true};
    step_over(end);
    return field;
}

bool FieldCursor::next_bare_number(double& value) {
    const char* last = rest_.data() + rest_.size();
    const auto [end, error] = std::from_chars(rest_.data(), last, value);
    if (error != std::errc() || (end != last && *end != dialect_.delimiter)) {
        return false;
    }
    step_over(end - rest_.data());
    return true;
}

std::vector<Field> fields_of(const Record& record, Dialect dialect) {
    std::vector<Field> fields;
    for (FieldCursor cursor(record, dialect); !cursor.done();) {
        fields.push_back(cursor.next());
    }
    return fields;
}

RecordEnd record_end_in(Dialect dialect) {
    return [dialect](std::string_view rest, char line_end) {
        std::size_t end = rest.find(line_end);
        for (std::size_t quote = 0; (quote = rest.substr(0, end).find('"', quote)) != npos;
             ++quote) {
            // A quote opens a field only at its start; elsewhere it is a character, as in 5" disk.
            const std::string_view before = trimmed(rest.substr(0, quote));
            if (before.empty() || before.back() == dialect.delimiter) {
                if (quote = closing_quote(rest, quote); quote == npos) {
                    return npos;
                }
                end = quote < end ? end : rest.find(line_end, quote);
            }
        }
        return end;
    };
}

}  // namespace eckart::io
