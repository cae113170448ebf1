#pragma once

#include "io/records.hpp"
#include "io/text.hpp"

namespace eckart::io {

/// How a delimited file is punctuated.
struct Dialect {
    char delimiter = ',';
};

struct Field {
    /// Without its quotes and the spaces around it. Quotes inside are still doubled.
    std::string_view text;
    bool quoted = false;

    [[nodiscard]] std::string unescaped() const;
    [[nodiscard]] std::optional<double> number() const { return parse_number(trimmed(text)); }
    /// Whether it is empty, or a usual way to write that a value is missing.
    [[nodiscard]] bool is_missing() const;
};

/// Takes the fields of one record in order.
class FieldCursor {
public:
    FieldCursor(const Record& record, Dialect dialect)
        : rest_(record.text), line_(record.line), dialect_(dialect) {}

    [[nodiscard]] bool done() const { return done_; }
    Field next();
    /// Takes the next field if it is a bare number, which nearly all are.
    bool next_bare_number(double& value);

private:
    void step_over(std::size_t length);

    std::string_view rest_;
    Index line_;
    Dialect dialect_;
    bool done_ = false;
};

std::vector<Field> fields_of(const Record& record, Dialect dialect);

/// Tells a RecordReader which line ends are quoted.
RecordEnd record_end_in(Dialect dialect);

}  // namespace eckart::io
