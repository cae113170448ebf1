#include "io/text.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <charconv>
#include <cmath>

namespace eckart::io {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

/// The length of the control character that UTF-8 text starts with, or zero.
std::size_t control_length(std::string_view text) {
    const auto starts_within = [text](std::string_view low, std::string_view high) {
        const std::string_view start = text.substr(0, low.size());
        return low <= start && start <= high;
    };
    if (static_cast<unsigned char>(text.front()) < 0x20 || text.front() == 0x7f) {
        return 1;
    }
    if (starts_within("\xc2\x80", "\xc2\x9f")) {
        return 2;
    }
    // These reorder the text around them. NOLINTNEXTLINE(misc-misleading-bidirectional)
    if (starts_within("\xe2\x80\xaa", "\xe2\x80\xae") ||
        // NOLINTNEXTLINE(misc-misleading-bidirectional)
        starts_within("\xe2\x81\xa6", "\xe2\x81\xa9")) {
        return 3;
    }
    return 0;
}

}  // namespace

Decoder::Decoder(const std::string& encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        throw InvalidOption(fmt::format("the encoding \"{}\" is unknown; `iconv -l` lists them",
                                        excerpt(encoding)));
    }
    converter_.reset(converter, iconv_close);
}

std::pair<std::size_t, std::size_t> Decoder::convert(std::string_view bytes, char* out,
                                                     std::size_t room) const {
    char* in = const_cast<char*>(bytes.data());
    std::size_t in_left = bytes.size();
    std::size_t out_left = room;
    iconv(converter_.get(), &in, &in_left, &out, &out_left);
    return {bytes.size() - in_left, room - out_left};
}

std::optional<std::string> to_utf8(std::string_view bytes, const std::string& encoding) {
    constexpr std::size_t most_growth = 4;
    std::string text(most_growth * bytes.size(), '\0');
    const auto [used, written] = Decoder(encoding).convert(bytes, text.data(), text.size());
    text.resize(written);
    return used == bytes.size() ? std::optional(std::move(text)) : std::nullopt;
}

bool is_utf8(std::string_view bytes) {
    return std::all_of(bytes.begin(), bytes.end(), is_ascii) || to_utf8(bytes, "UTF-8");
}

std::string printable(std::string_view text) {
    const bool valid = is_utf8(text);
    std::string result;
    std::size_t escapes_left = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        escapes_left = std::max(escapes_left, control_length(text.substr(i)));
        if (escapes_left > 0 || (!valid && !is_ascii(text[i]))) {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[i]));
            escapes_left -= escapes_left > 0 ? 1 : 0;
        } else {
            result += text[i];
        }
    }
    return result;
}

std::string excerpt(std::string_view text, std::size_t limit) {
    if (text.size() <= limit) {
        return printable(text);
    }
    const auto continues_character = [](char c) { return (c & 0xc0) == 0x80; };
    while (limit > 0 && continues_character(text[limit])) {
        --limit;
    }
    return printable(text.substr(0, limit)) + "...";
}

std::string listed(const std::vector<std::string>& names) {
    constexpr std::size_t most_shown = 10;
    std::string text;
    for (std::size_t i = 0; i < std::min(names.size(), most_shown); ++i) {
        text += fmt::format("{}\"{}\"", i > 0 ? ", " : "", excerpt(names[i]));
    }
    if (names.size() > most_shown) {
        text += fmt::format(" and {} more", names.size() - most_shown);
    }
    return text;
}

std::string counted(Index count, std::string_view noun) {
    return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string lowercase(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return result;
}

std::string_view trimmed(std::string_view text) {
    const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
    while (!text.empty() && is_space(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\xef\xbb\xbf";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::optional<double> parse_number(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-")) {
        text.remove_prefix(1);
    }
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc::invalid_argument || end != text.data() + text.size()) {
        return std::nullopt;
    }
    if (error == std::errc::result_out_of_range) {
        const bool tiny = text.find('-', 1) != npos;
        return std::copysign(tiny ? 0.0 : HUGE_VAL, text.starts_with('-') ? -1.0 : 1.0);
    }
    return value;
}

std::optional<Index> parse_integer(std::string_view text) {
    Index value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool whole = error == std::errc() && end == text.data() + text.size();
    return whole ? std::optional(value) : std::nullopt;
}

}  // namespace eckart::io
