// The IDX format of the MNIST family: two zero bytes, a type, a rank, the shape, then the items.

#include <fmt/format.h>

#include "io/array_rows.hpp"
#include "io/readers.hpp"

namespace eckart::io {
namespace {

Array typed_array(unsigned char code) {
    switch (code) {
        case 0x08:
            return {'u', 1};
        case 0x09:
            return {'i', 1};
        case 0x0b:
            return {'i', 2};
        case 0x0c:
            return {'i', 4};
        case 0x0d:
            return {'f', 4};
        case 0x0e:
            return {'f', 8};
        default:
            throw InvalidInput(fmt::format(
                "the file starts with two zero bytes as IDX does, but {:#04x} is no IDX type",
                code));
    }
}

}  // namespace

void read_idx(ByteStream& in, TableBuilder& out) {
    constexpr std::size_t word = 4;
    const std::string_view file = in.peek(word * 256);
    const Index rank = file.size() < word ? 0 : static_cast<unsigned char>(file[3]);
    const std::size_t items_at = word * (1 + rank);
    if (file.size() < items_at) {
        throw InvalidInput("the IDX header is truncated");
    }
    Array array = typed_array(file[2]);
    array.big_endian = true;
    array.shape = numbers_of<Index>({.kind = 'u',
                                     .item_bytes = word,
                                     .big_endian = true,
                                     .shape = {rank},
                                     .bytes = {file.substr(word, items_at - word), {}}});
    in.skip(items_at);
    read_array(array, "IDX", in, out);
}

}  // namespace eckart::io
