// Turns pointers to members into the accessors of a schema. Only generated code includes this.

#pragma once

#include <algorithm>
#include <limits>

#include "methods/schema.hpp"

namespace eckart::registry {

inline constexpr double inf = std::numeric_limits<double>::infinity();

template <class Owner, class Member>
Owner owner_of(Member Owner::*member);

/// Converts between a Value and a member's type. An enumerator's position indexes the choices.
template <class V>
struct Codec {
    using Stored = std::conditional_t<std::is_enum_v<V>, std::string, V>;

    static bool fits(const Value& value) { return std::holds_alternative<Stored>(value); }

    static Value encode(const OptionSpec& spec, const V& member) {
        if constexpr (std::is_enum_v<V>) {
            const auto position = static_cast<std::size_t>(member);
            return position < spec.choices.size() ? std::string(spec.choices[position])
                                                  : std::to_string(position);
        } else {
            return member;
        }
    }

    static V decode(const OptionSpec& spec, Value& value) {
        if constexpr (std::is_enum_v<V>) {
            const auto& words = spec.choices;
            return static_cast<V>(std::find(words.begin(), words.end(), std::get<Stored>(value)) -
                                  words.begin());
        } else {
            return std::move(std::get<V>(value));
        }
    }
};

template <class V>
struct Codec<std::optional<V>> {
    static Value encode(const OptionSpec& spec, const std::optional<V>& member) {
        return member ? Codec<V>::encode(spec, *member) : Value();
    }

    static std::optional<V> decode(const OptionSpec& spec, Value& value) {
        if (std::holds_alternative<std::monostate>(value)) {
            return std::nullopt;
        }
        return Codec<V>::decode(spec, value);
    }
};

template <class... Vs>
struct Codec<std::variant<Vs...>> {
    static Value encode(const OptionSpec& spec, const std::variant<Vs...>& member) {
        return std::visit([&]<class V>(const V& held) { return Codec<V>::encode(spec, held); },
                          member);
    }

    static std::variant<Vs...> decode(const OptionSpec& spec, Value& value) {
        std::variant<Vs...> member;
        static_cast<void>(
            ((Codec<Vs>::fits(value) && (member = Codec<Vs>::decode(spec, value), true)) || ...));
        return member;
    }
};

/// Completes a spec with the member's accessors and default.
template <auto member>
OptionSpec option(OptionSpec spec) {
    using Options = decltype(owner_of(member));
    using MemberCodec = Codec<std::remove_cvref_t<decltype(Options().*member)>>;
    spec.get = [](const OptionSpec& self, const void* options) {
        return MemberCodec::encode(self, static_cast<const Options*>(options)->*member);
    };
    spec.set = [](const OptionSpec& self, void* options, Value value) {
        static_cast<Options*>(options)->*member = MemberCodec::decode(self, value);
    };
    const Options defaults;
    spec.default_value = spec.get(spec, &defaults);
    return spec;
}

template <class V>
Array array_of(V& member) {
    if constexpr (std::is_arithmetic_v<V>) {
        return {&member, {}};
    } else if constexpr (V::IsVectorAtCompileTime) {
        return {member.data(), {member.size()}};
    } else {
        return {member.data(), {member.rows(), member.cols()}};
    }
}

template <class V>
void assign(V& member, const Array& values) {
    if constexpr (!std::is_arithmetic_v<V>) {
        member.resize(values.shape[0], V::IsVectorAtCompileTime ? 1 : values.shape[1]);
    }
    std::visit(
        [count = values.size()](const auto* from, auto* to) { std::copy_n(from, count, to); },
        values.data, array_of(member).data);
}

template <auto member>
FieldAccess field_access() {
    using Model = decltype(owner_of(member));
    return {
        .view =
            [](const void* model) {
                return array_of(const_cast<Model*>(static_cast<const Model*>(model))->*member);
            },
        .assign = [](void* model,
                     const Array& values) { assign(static_cast<Model*>(model)->*member, values); }};
}

template <class Model>
ModelAccess model_access() {
    return {.type = &typeid(Model),
            .make = []() -> std::shared_ptr<void> { return std::make_shared<Model>(); },
            .options = [](const void* model) -> void* {
                return &const_cast<Model*>(static_cast<const Model*>(model))->options;
            }};
}

}  // namespace eckart::registry
