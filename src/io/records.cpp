#include "io/records.hpp"

#include <fmt/format.h>

#include "data/budget.hpp"
#include "io/text.hpp"

namespace eckart::io {
namespace {

constexpr auto npos = std::string_view::npos;

/// With its records and their numbers, a batch stays in cache.
constexpr std::size_t batch_bytes = std::size_t{1} << 20;

char line_end_of(std::string_view text) {
    const std::size_t first_end = text.find_first_not_of('\r', text.find_first_of("\r\n"));
    return first_end == npos || text[first_end] == '\n' ? '\n' : '\r';
}

struct Batch {
    std::vector<Record> records;
    /// What follows the last whole record, and the line that it starts on.
    std::string_view rest;
    Index line = 0;
};

Batch split(std::string_view text, bool is_last, char line_end, Index line,
            const RecordEnd& quoted_end) {
    std::vector<Record> records;
    while (!text.empty()) {
        std::string_view record = text.substr(0, text.find(line_end));
        Index lines = 1;
        if (quoted_end && record.find('"') != npos) {
            record = text.substr(0, quoted_end(text, line_end));
            lines += std::count(record.begin(), record.end(), line_end);
        }
        if (record.size() == text.size() && !is_last) {
            break;
        }
        text.remove_prefix(std::min(record.size() + 1, text.size()));
        if (record = trimmed(record); !record.empty()) {
            records.push_back({record, line});
        }
        line += lines;
    }
    return {std::move(records), text, line};
}

}  // namespace

std::vector<Record> split_records(std::string_view text) {
    return split(text, true, line_end_of(text), 1, {}).records;
}

RecordReader::RecordReader(ByteStream& in, Index most_bytes, RecordEnd quoted_end)
    : in_(in), most_bytes_(most_bytes), quoted_end_(std::move(quoted_end)) {
    const std::string_view start = in.peek(4);
    in.skip(start.size() - without_byte_order_mark(start).size());
}

std::vector<Record> RecordReader::next() {
    for (std::size_t size = batch_bytes;; size *= 2) {
        const std::string_view text = in_.peek(size);
        const bool is_last = text.size() < size;
        line_end_ = line_ == 1 ? line_end_of(text) : line_end_;
        Batch batch = split(text, is_last, line_end_, line_, quoted_end_);
        if (batch.records.size() >= 2 || is_last) {
            in_.skip(text.size() - batch.rest.size());
            line_ = batch.line;
            return std::move(batch.records);
        }
        if (2 * std::ssize(text) > most_bytes_) {
            throw InvalidInput(fmt::format(
                "line {}: this line or the one before runs on for more than the {} that the memory "
                "budget allows; {}allow more memory",
                batch.line, size_text(static_cast<double>(size) / 2),
                quoted_end_ ? "close its quote, or " : ""));
        }
    }
}

void parse_in_parallel(Index records, Index cost, const std::function<void(Range)>& parse) {
    const Index grain = grain_for(cost);
    const std::exception_ptr fault = reduce(
        records, grain,
        [&](Range range) {
            try {
                for_pieces(range, grain, parse);
            } catch (const InvalidInput&) {
                return std::current_exception();
            }
            return std::exception_ptr();
        },
        [](std::exception_ptr& first, const std::exception_ptr& later) {
            first = first ? first : later;
        });
    if (fault) {
        std::rethrow_exception(fault);
    }
}

}  // namespace eckart::io
