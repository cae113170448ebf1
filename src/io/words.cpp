#include "io/words.hpp"

#include <fmt/format.h>

#include "io/text.hpp"

namespace eckart::io {

std::string_view Words::word(std::string_view meaning) {
    const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
    const std::string_view word(rest_.begin(), std::find_if(rest_.begin(), rest_.end(), is_space));
    if (word.empty()) {
        fail(fmt::format("the {} is missing", meaning));
    }
    rest_ = trimmed(rest_.substr(word.size()));
    return word;
}

Index Words::integer_in(std::string_view text, std::string_view meaning, Index least,
                        Index most) const {
    const std::optional<Index> value = parse_integer(text);
    if (!value || *value < least || *value > most) {
        fail(fmt::format("the {} is \"{}\", but must be from {} to {}", meaning, excerpt(text),
                         least, most));
    }
    return *value;
}

double Words::number_in(std::string_view text) const {
    const std::optional<double> value = parse_number(text);
    if (!value) {
        fail(fmt::format("\"{}\" is not a number", excerpt(text)));
    }
    return *value;
}

std::string Words::choice(std::string_view meaning, const std::vector<std::string>& supported) {
    std::string chosen = lowercase(word(meaning));
    if (std::find(supported.begin(), supported.end(), chosen) == supported.end()) {
        fail(fmt::format("the {} \"{}\" is not supported, only {}", meaning, excerpt(chosen),
                         listed(supported)));
    }
    return chosen;
}

void Words::expect_end() const {
    if (!done()) {
        fail(fmt::format("\"{}\" follows where the line should end", excerpt(rest_)));
    }
}

void Words::fail(std::string_view cause) const {
    throw InvalidInput(fmt::format("line {}: {}", line_, cause));
}

}  // namespace eckart::io
