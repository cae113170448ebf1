#include "io/csv_writer.hpp"

#include <fmt/compile.h>

#include "io/text.hpp"

namespace eckart::io {
namespace {

/// Whether a spreadsheet would run the text.
bool is_formula(std::string_view text) {
    text = trimmed(text);
    return text.find_first_of("=+-@") == 0 && !parse_number(text);
}

void append_text(std::string& out, std::string_view text) {
    // Some spreadsheets split at semicolons and tabs too, which would let a formula start a cell.
    const bool quoted =
        text.find_first_of(",;\"\t\r\n") != std::string_view::npos || text != trimmed(text);
    out += quoted ? "\"" : "";
    out += is_formula(text) ? "'" : "";
    for (const char c : text) {
        out.append(c == '"' ? 2 : 1, c);
    }
    out += quoted ? "\"" : "";
}

template <class V>
void append_number(std::string& out, V value) {
    std::array<char, 32> digits;
    out.append(digits.data(),
               fmt::format_to(digits.data(), FMT_COMPILE("{}"), value) - digits.data());
}

}  // namespace

void write_csv_header(const TextSink& sink, const std::string& id_name,
                      const std::vector<std::string>& column_names) {
    std::string header;
    append_text(header, id_name);
    for (const std::string& name : column_names) {
        header += ',';
        append_text(header, name);
    }
    sink(header + '\n');
}

template <class V>
void write_csv_rows(const TextSink& sink, const std::vector<std::string>& ids, View<const V> values,
                    Index first_row) {
    const Index grain = grain_for(8 + values.cols);
    std::vector<std::string> pieces(ceil_div(values.rows, grain));
    const auto format_piece = [&](Index piece) {
        std::string out;
        for (Index i = piece * grain; i < std::min(values.rows, (piece + 1) * grain); ++i) {
            if (ids.empty()) {
                append_number(out, first_row + i);
            } else {
                append_text(out, ids[i]);
            }
            for (Index j = 0; j < values.cols; ++j) {
                out += ',';
                append_number(out, values(i, j));
            }
            out += '\n';
        }
        pieces[piece] = std::move(out);
    };
    detail::ordered_for(std::ssize(pieces), format_piece,
                        [&](Index piece) { sink(std::string(std::move(pieces[piece]))); });
}

#define ECKART_INSTANTIATE(V)                                                                     \
    template void write_csv_rows(const TextSink&, const std::vector<std::string>&, View<const V>, \
                                 Index);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)
ECKART_INSTANTIATE(Label)

}  // namespace eckart::io
