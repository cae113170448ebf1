// Checks, reads and writes the value of one option.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "methods/schema.hpp"

namespace eckart::registry {
namespace {

/// Python spells this one as an object, so the word itself is no value there.
constexpr std::string_view none = "None";

std::string quoted(std::string_view word) { return fmt::format("\"{}\"", word); }

std::string phrase(std::string_view noun, const Interval& range) {
    if (std::isfinite(range.high)) {
        return fmt::format("{} in {}{}, {}{}", noun, range.includes_low ? '[' : '(', range.low,
                           range.high, range.includes_high ? ']' : ')');
    }
    if (std::isfinite(range.low)) {
        return fmt::format("{} {} {}", noun, range.includes_low ? "of at least" : "above",
                           range.low);
    }
    return std::string(noun);
}

template <class Number>
std::optional<Number> read_number(std::string_view text) {
    Number number{};
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, number);
    return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

/// Says whether an option takes a value, and brings it to the form that the option stores.
struct Acceptor {
    const OptionSpec& spec;
    Value& value;

    bool operator()(std::monostate /*empty*/) const { return !spec.unset.empty(); }
    bool operator()(bool /*truth*/) const { return spec.takes_bool; }
    bool operator()(Seed /*seed*/) const { return spec.is_seed; }
    bool operator()(double number) const { return spec.reals && spec.reals->contains(number); }
    bool operator()(const Matrix<double>& m) const { return spec.takes_matrix && m.allFinite(); }

    bool operator()(Index count) const {
        if (spec.is_seed && count >= 0) {
            value = static_cast<Seed>(count);
            return true;
        }
        if (spec.integers) {
            return spec.integers->contains(static_cast<double>(count));
        }
        const bool accepted = (*this)(static_cast<double>(count));
        if (accepted) {
            value = static_cast<double>(count);
        }
        return accepted;
    }

    bool operator()(const std::string& word) const {
        if (!word.empty() && word == spec.unset && word != none) {
            value = std::monostate();
            return true;
        }
        return std::find(spec.choices.begin(), spec.choices.end(), word) != spec.choices.end();
    }
};

struct Formatter {
    const OptionSpec& spec;

    std::string operator()(std::monostate /*empty*/) const {
        return std::string(spec.unset.empty() ? none : spec.unset);
    }
    std::string operator()(double number) const {
        // The point keeps a whole number from being read back as a count.
        const bool is_whole = std::abs(number) < 1e15 && number == std::floor(number);
        return is_whole ? fmt::format("{:.1f}", number) : fmt::to_string(number);
    }
    std::string operator()(const Matrix<double>& m) const {
        return fmt::format("a {} x {} matrix{}", m.rows(), m.cols(),
                           m.allFinite() ? "" : " with NaN or infinity");
    }
    std::string operator()(const auto& plain) const { return fmt::to_string(plain); }
};

}  // namespace

std::string OptionSpec::accepted() const {
    std::vector<std::string> kinds;
    if (takes_bool) {
        kinds = {"true", "false"};
    }
    if (is_seed) {
        kinds.push_back(fmt::format("an integer from 0 to {}", std::numeric_limits<Seed>::max()));
    }
    if (integers) {
        kinds.push_back(phrase("an integer", *integers));
    }
    if (reals) {
        kinds.push_back(
            phrase(std::isfinite(reals->high) ? "a number" : "a finite number", *reals));
    }
    std::transform(choices.begin(), choices.end(), std::back_inserter(kinds), quoted);
    if (takes_matrix) {
        kinds.emplace_back("a matrix of finite numbers");
    }
    if (!unset.empty()) {
        kinds.push_back(unset == none ? std::string(none) : quoted(unset));
    }
    if (kinds.size() == 1) {
        return kinds.front();
    }
    return fmt::format("{} or {}", fmt::join(kinds.begin(), kinds.end() - 1, ", "), kinds.back());
}

void OptionSpec::refuse(std::string_view shown) const {
    throw InvalidOption(fmt::format("{} is {}; use {}", name, shown, accepted()));
}

Value OptionSpec::checked(Value value) const {
    if (!std::visit(Acceptor{*this, value}, value)) {
        const auto* word = std::get_if<std::string>(&value);
        refuse(word != nullptr ? quoted(*word) : format(value));
    }
    return value;
}

Value OptionSpec::parse(std::string_view text) const {
    if (!unset.empty() && (text == none || text == "none")) {
        return {};
    }
    if (takes_bool && (text == "true" || text == "True" || text == "false" || text == "False")) {
        return text == "true" || text == "True";
    }
    if (const auto count = read_number<Index>(text)) {
        return checked(*count);
    }
    if (const auto seed = read_number<Seed>(text); seed && is_seed) {
        return *seed;
    }
    if (const auto number = read_number<double>(text)) {
        return checked(*number);
    }
    return checked(std::string(text));
}

std::string OptionSpec::format(const Value& value) const {
    return std::visit(Formatter{*this}, value);
}

}  // namespace eckart::registry
