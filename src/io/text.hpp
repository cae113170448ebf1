#pragma once

#include <eckart/core.hpp>

namespace eckart::io {

/// Turns text into UTF-8, piece by piece.
class Decoder {
public:
    /// @throws InvalidOption if iconv does not know the encoding.
    explicit Decoder(const std::string& encoding);

    /// Converts as many whole, valid characters as fit, and returns the bytes used and written.
    std::pair<std::size_t, std::size_t> convert(std::string_view bytes, char* out,
                                                std::size_t room) const;

private:
    std::shared_ptr<void> converter_;
};

/// Empty if the bytes are not text in that encoding.
std::optional<std::string> to_utf8(std::string_view bytes, const std::string& encoding);

bool is_utf8(std::string_view bytes);

/// The text with all that could steer a terminal written as escapes.
std::string printable(std::string_view text);

/// The start of the text, on one line, for a message or a summary.
std::string excerpt(std::string_view text, std::size_t limit = 40);

/// The first few names in quotes, and how many more there are.
std::string listed(const std::vector<std::string>& names);

/// "1 row", "60,000 rows".
std::string counted(Index count, std::string_view noun);

std::string lowercase(std::string_view text);
std::string_view trimmed(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);

/// Empty unless all of the text is one number. One too large for a double is infinite.
std::optional<double> parse_number(std::string_view text);

/// Empty unless all of the text is one whole number that an Index can hold.
std::optional<Index> parse_integer(std::string_view text);

}  // namespace eckart::io
