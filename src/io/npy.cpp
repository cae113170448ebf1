// NumPy's .npy format, versions 1 to 3.

#include <fmt/format.h>

#include "io/array_rows.hpp"
#include "io/readers.hpp"
#include "io/text.hpp"

namespace eckart::io {
namespace {

constexpr auto npos = std::string_view::npos;

[[noreturn]] void fail_header() { throw InvalidInput("the .npy header is truncated or damaged"); }

/// The text after a key of the header, which is a Python dictionary.
std::string_view after_key(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == npos) {
        fail_header();
    }
    return trimmed(header.substr(colon + 1));
}

/// What stands between the first character, which is one of `opening`, and the next of `closing`.
std::string_view enclosed(std::string_view text, std::string_view opening,
                          std::string_view closing) {
    const std::size_t end = text.find_first_of(closing, 1);
    if (end == npos || opening.find(text.front()) == npos) {
        fail_header();
    }
    return text.substr(1, end - 1);
}

Array parse_type(std::string_view text) {
    if (text.starts_with('[')) {
        throw InvalidInput(
            "the array has named fields; save it as a plain one, for example with "
            "numpy.lib.recfunctions.structured_to_unstructured");
    }
    const std::string_view type = enclosed(text, "'\"", "'\"");
    if (type.size() < 2) {
        fail_header();
    }
    const char kind = type[1];
    const std::optional<Index> length = parse_integer(type.substr(2));
    if (std::string_view("biufSU").find(kind) == npos || !length || *length < 0 ||
        *length > std::numeric_limits<int>::max()) {
        const std::string items = kind == 'O'   ? "pickled Python objects, which are never loaded"
                                  : kind == 'c' ? "complex numbers"
                                                : "items of type " + excerpt(type);
        throw InvalidInput(fmt::format("the array holds {}; save it with a real dtype", items));
    }
    return {
        .kind = kind, .item_bytes = *length * (kind == 'U' ? 4 : 1), .big_endian = type[0] == '>'};
}

std::vector<Index> parse_shape(std::string_view text) {
    std::vector<Index> shape;
    for (text = enclosed(text, "(", ")"); !trimmed(text).empty();) {
        const std::string_view item = text.substr(0, text.find(','));
        text.remove_prefix(std::min(item.size() + 1, text.size()));
        // Python 2 wrote an L after long integers.
        const auto length = parse_integer(trimmed(item.substr(0, item.find('L'))));
        if (!length || *length < 0) {
            fail_header();
        }
        shape.push_back(*length);
    }
    return shape;
}

}  // namespace

Array parse_npy(const Bytes& file) {
    constexpr std::size_t version_at = 6;
    constexpr std::size_t length_at = 8;
    const std::string_view bytes = file.view;
    if (bytes.size() < length_at + 4 || !bytes.starts_with("\x93NUMPY")) {
        fail_header();
    }
    const int version = static_cast<unsigned char>(bytes[version_at]);
    if (version < 1 || version > 3) {
        throw InvalidInput(fmt::format("version {} of the .npy format is not supported", version));
    }
    const std::size_t header_at = length_at + (version == 1 ? 2 : 4);
    std::size_t length = 0;
    for (std::size_t i = header_at; i-- > length_at;) {
        length = length * 256 + static_cast<unsigned char>(bytes[i]);
    }
    if (header_at + length > bytes.size()) {
        fail_header();
    }
    const std::string_view header = bytes.substr(header_at, length);
    Array array = parse_type(after_key(header, "descr"));
    array.fortran_order = after_key(header, "fortran_order").starts_with("True");
    array.shape = parse_shape(after_key(header, "shape"));
    array.bytes = file.from(header_at + length);
    return array;
}

void read_npy(ByteStream& in, TableBuilder& out) {
    const std::string_view start = in.peek(1 << 17);
    const Array array = parse_npy({start, {}});
    in.skip(start.size() - array.bytes.view.size());
    read_array(array, ".npy", in, out);
}

}  // namespace eckart::io
