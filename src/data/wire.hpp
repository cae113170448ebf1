#pragma once

// Passes and their statistics as bytes, for executors whose rows are in other processes. Both ends
// run the same build. A type needs no code for this if it is an aggregate of numbers, matrices,
// vectors, pairs, Rows and other such aggregates.

#include <span>
#include <tuple>

#include "data/row_state.hpp"

namespace eckart::wire {

/// Bytes, and the row states that they refer to by position.
struct Parcel {
    std::string bytes;
    std::vector<std::shared_ptr<RowBytes>> states;

    void append(const void* data, std::size_t size);
};

/// Reads a parcel where one block is, with that block's part of each state.
struct Reader {
    std::string_view bytes;
    std::span<std::byte* const> states = {};

    /// @throws Error if the bytes run out.
    void take(void* data, std::size_t size);
    std::byte* take_state();
};

namespace detail {

struct Anything {
    template <class V>
    operator V() const;
};

template <class A, class... Fields>
constexpr std::size_t count_fields() {
    if constexpr (sizeof...(Fields) > 10) {
        return 0;
    } else if constexpr (constexpr auto more = count_fields<A, Fields..., Anything>(); more > 0) {
        return more;
    } else {
        return requires { A{Fields()...}; }
        ? sizeof...(Fields) : 0;
    }
}

#define ECKART_TIE_IF(count, ...)        \
    if constexpr (fields == (count)) {   \
        auto& [__VA_ARGS__] = aggregate; \
        return std::tie(__VA_ARGS__);    \
    }

/// References to the fields of an aggregate.
template <class A>
auto tie_fields(A& aggregate) {
    constexpr std::size_t fields = count_fields<std::remove_const_t<A>>();
    static_assert(fields > 0 || std::is_empty_v<A>, "not an aggregate of at most ten fields");
    if constexpr (fields == 0) {
        return std::tuple();
    }
    ECKART_TIE_IF(1, a)
    ECKART_TIE_IF(2, a, b)
    ECKART_TIE_IF(3, a, b, c)
    ECKART_TIE_IF(4, a, b, c, d)
    ECKART_TIE_IF(5, a, b, c, d, e)
    ECKART_TIE_IF(6, a, b, c, d, e, f)
    ECKART_TIE_IF(7, a, b, c, d, e, f, g)
    ECKART_TIE_IF(8, a, b, c, d, e, f, g, h)
    ECKART_TIE_IF(9, a, b, c, d, e, f, g, h, i)
    ECKART_TIE_IF(10, a, b, c, d, e, f, g, h, i, j)
}

#undef ECKART_TIE_IF

template <class V>
concept Plain = std::is_arithmetic_v<V> || std::is_enum_v<V>;
template <class V>
concept Dense = requires(V v) {
    v.resize(v.rows(), v.cols());
};
template <class V>
concept Listed = requires(V v) {
    v.emplace_back();
};
template <class V>
concept State = requires(V v) {
    v.store();
};
template <class V>
concept Tied = requires {
    std::tuple_size<V>::value;
};

template <class... Fields>
std::tuple<std::remove_const_t<Fields>...> values_of(std::tuple<Fields&...> references);

}  // namespace detail

/// A tuple that can hold a value for each field of an aggregate, references included.
template <class A>
using FieldValues = decltype(detail::values_of(detail::tie_fields(std::declval<A&>())));

template <class V>
void write(Parcel& out, const V& value) {
    if constexpr (detail::Plain<V>) {
        out.append(&value, sizeof value);
    } else if constexpr (detail::Dense<V>) {
        write(out, std::pair(value.rows(), value.cols()));
        out.append(value.data(), value.size() * sizeof(*value.data()));
    } else if constexpr (detail::Listed<V>) {
        write(out, value.size());
        if constexpr (detail::Plain<typename V::value_type>) {
            out.append(value.data(), value.size() * sizeof(value[0]));
        } else {
            std::ranges::for_each(value, [&](const auto& item) { write(out, item); });
        }
    } else if constexpr (detail::State<V>) {
        write(out, std::pair(value.rows(), value.cols()));
        if (value.rows() > 0) {
            out.states.push_back(bytes_of(value));
        }
    } else if constexpr (detail::Tied<V>) {
        std::apply([&](const auto&... fields) { (write(out, fields), ...); }, value);
    } else {
        write(out, detail::tie_fields(value));
    }
}

template <class V>
void read(Reader& in, V& value) {
    [[maybe_unused]] Index shape[2] = {};
    if constexpr (detail::Plain<V>) {
        in.take(&value, sizeof value);
    } else if constexpr (detail::Dense<V>) {
        in.take(shape, sizeof shape);
        value.resize(shape[0], shape[1]);
        in.take(value.data(), value.size() * sizeof(*value.data()));
    } else if constexpr (detail::Listed<V>) {
        std::size_t size = 0;
        read(in, size);
        value.resize(size);
        if constexpr (detail::Plain<typename V::value_type>) {
            in.take(value.data(), size * sizeof(value[0]));
        } else {
            std::ranges::for_each(value, [&](auto& item) { read(in, item); });
        }
    } else if constexpr (detail::State<V>) {
        in.take(shape, sizeof shape);
        if (shape[0] > 0) {
            bind(value, one_block_of_rows(in.take_state()), shape[0], shape[1]);
        }
    } else if constexpr (detail::Tied<V>) {
        std::apply([&](auto&... fields) { (read(in, fields), ...); }, value);
    } else {
        auto fields = detail::tie_fields(value);
        read(in, fields);
    }
}

template <class V>
Parcel packed(const V& value) {
    Parcel parcel;
    write(parcel, value);
    return parcel;
}

template <class V>
V unpacked(Reader in) {
    V value{};
    read(in, value);
    return value;
}

}  // namespace eckart::wire
