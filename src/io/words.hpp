#pragma once

#include "io/records.hpp"

namespace eckart::io {

/// The words of one line, taken in order. `meaning` names a word in messages.
class Words {
public:
    explicit Words(const Record& record) : rest_(record.text), line_(record.line) {}

    [[nodiscard]] bool done() const { return rest_.empty(); }
    std::string_view word(std::string_view meaning);
    Index integer(std::string_view meaning, Index least, Index most) {
        return integer_in(word(meaning), meaning, least, most);
    }
    double number() { return number_in(word("value")); }
    /// In lower case.
    std::string choice(std::string_view meaning, const std::vector<std::string>& supported);
    void expect_end() const;

    /// The same for parts of a word.
    [[nodiscard]] Index integer_in(std::string_view text, std::string_view meaning, Index least,
                                   Index most) const;
    [[nodiscard]] double number_in(std::string_view text) const;

    [[noreturn]] void fail(std::string_view cause) const;

private:
    std::string_view rest_;
    Index line_;
};

}  // namespace eckart::io
