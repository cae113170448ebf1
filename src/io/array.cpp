#include "io/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <cstring>

#include "core/matrix.hpp"
#include "data/local.hpp"
#include "io/text.hpp"

namespace eckart::io {
namespace {

bool needs_swap(const Array& array) {
    return array.item_bytes > 1 && array.big_endian != (std::endian::native == std::endian::big);
}

template <class Item, class V>
void convert_as(const Array& array, Range items, V* out) {
    const char* first = array.bytes.view.data();
    const bool swap = needs_swap(array);
    for (Index i = items.begin; i < items.end; ++i) {
        std::array<char, sizeof(Item)> raw;
        std::memcpy(raw.data(), first + i * sizeof(Item), sizeof(Item));
        if (swap) {
            std::reverse(raw.begin(), raw.end());
        }
        // An int8 here is a number, not a character.
        out[i] = static_cast<V>(std::bit_cast<Item>(raw));  // NOLINT(bugprone-signed-char-misuse)
    }
}

template <class V>
using Converter = void (*)(const Array&, Range, V*);

/// The converter from whichever of the items has this size, or null.
template <class V, class... Items>
Converter<V> converter_among(Index item_bytes) {
    Converter<V> found = nullptr;
    ((found = !found && sizeof(Items) == item_bytes ? convert_as<Items, V> : found), ...);
    return found;
}

template <class V>
Converter<V> converter_for(const Array& array) {
    using std::int8_t, std::int16_t, std::int32_t, std::int64_t;
    using std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t;
    Converter<V> found = nullptr;
    if (array.kind == 'i') {
        found = converter_among<V, int8_t, int16_t, int32_t, int64_t>(array.item_bytes);
    } else if (array.kind == 'u' || array.kind == 'b') {
        found = converter_among<V, uint8_t, uint16_t, uint32_t, uint64_t>(array.item_bytes);
    } else if constexpr (Real<V>) {
        if (array.kind == 'f') {
            found = converter_among<V, Eigen::half, float, double, long double>(array.item_bytes);
        }
    }
    if (found == nullptr) {
        throw InvalidInput(fmt::format("the array holds {} of type {}{} where {} are needed",
                                       array.is_text() ? "text" : "items", array.kind,
                                       array.item_bytes, Real<V> ? "real numbers" : "integers"));
    }
    return found;
}

template <class V>
void convert(const Array& array, Index size, V* out) {
    const Converter<V> converter = converter_for<V>(array);
    parallel_for(size, grain_for(1), [&](Range items) { converter(array, items, out); });
}

/// Reorders items stored with the first index fastest, so that the last is.
template <Real T>
Matrix<T> from_fortran_order(const T* items, const std::vector<Index>& shape, Index cols) {
    const Index rows = shape.front();
    Matrix<T> matrix = transposed<T>(View<const T>{items, cols, rows, rows});
    if (shape.size() <= 2) {
        return matrix;
    }
    std::vector<Index> sources = {0};
    for (std::size_t axis = 1; axis < shape.size(); ++axis) {
        const Index step = std::ssize(sources);
        std::vector<Index> finer;
        for (const Index source : sources) {
            for (Index i = 0; i < shape[axis]; ++i) {
                finer.push_back(source + i * step);
            }
        }
        sources = std::move(finer);
    }
    return matrix(Eigen::seqN(0, rows), sources);
}

template <Real T>
Data<T> data_as(const Array& array, Index rows, Index cols) {
    const char* first = array.bytes.view.data();
    const bool usable =
        array.is_native() && reinterpret_cast<std::uintptr_t>(first) % alignof(T) == 0;
    Matrix<T> copy;
    if (!usable) {
        copy = allocate<T>(rows, cols);
        convert(array, copy.size(), copy.data());
    }
    const T* items = usable ? reinterpret_cast<const T*>(first) : copy.data();
    if (array.fortran_order) {
        return dense(from_fortran_order(items, array.shape, cols));
    }
    if (!usable) {
        return dense(std::move(copy));
    }
    return owning(dense(items, rows, cols), array.bytes.owner);
}

}  // namespace

double Array::claimed_items() const {
    double claimed = 1;
    for (const Index length : shape) {
        claimed *= static_cast<double>(length);
    }
    return claimed;
}

Index Array::checked_size(Index held_bytes) const {
    const double claimed = claimed_items();
    const double needed = claimed * static_cast<double>(item_bytes);
    const auto held = static_cast<double>(held_bytes);
    if (needed != held || item_bytes < 1) {
        throw InvalidInput(fmt::format(
            "the header gives a shape of ({}), which takes {:.15g} bytes, but {} follow it; {}",
            fmt::join(shape, ", "), needed, held_bytes,
            needed > held ? "the file is truncated or damaged"
                          : "the file is damaged or holds more than one array"));
    }
    return static_cast<Index>(claimed);
}

template <class V>
std::vector<V> numbers_of(const Array& array) {
    std::vector<V> numbers(array.checked_size());
    convert(array, std::ssize(numbers), numbers.data());
    return numbers;
}

template std::vector<float> numbers_of(const Array&);
template std::vector<double> numbers_of(const Array&);
template std::vector<Index> numbers_of(const Array&);

std::vector<std::string> strings_of(const Array& array) {
    std::vector<std::string> strings;
    if (!array.is_text()) {
        for (const double number : numbers_of<double>(array)) {
            strings.push_back(fmt::format("{}", number));
        }
        return strings;
    }
    const char* wide = array.big_endian ? "UCS-4BE" : "UCS-4LE";
    for (Index i = 0, size = array.checked_size(); i < size; ++i) {
        auto text = to_utf8(array.bytes.view.substr(i * array.item_bytes, array.item_bytes),
                            array.kind == 'U' ? wide : "UTF-8");
        if (!text) {
            throw InvalidInput(fmt::format("item {} is not valid Unicode text", i));
        }
        strings.push_back(text->substr(0, text->find_last_not_of('\0') + 1));
    }
    return strings;
}

void Array::check_table(Index held_bytes) const {
    if (checked_size(held_bytes) == 0 || shape.empty()) {
        throw InvalidInput(
            fmt::format("the array has the shape ({}); at least one row and column are needed",
                        fmt::join(shape, ", ")));
    }
}

bool Array::is_native() const {
    return kind == 'f' && (item_bytes == 4 || item_bytes == 8) && !needs_swap(*this);
}

decltype(Table::data) data_of(const Array& array) {
    array.check_table(std::ssize(array.bytes.view));
    const Index rows = array.shape.front();
    const Index cols = array.checked_size() / rows;
    if (array.fits_float()) {
        return data_as<float>(array, rows, cols);
    }
    return data_as<double>(array, rows, cols);
}

}  // namespace eckart::io
