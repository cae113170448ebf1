// The sparse text format of SVMlight and LIBSVM: a label, then index:value pairs, on each line.

#include <fmt/format.h>

#include "io/coordinates.hpp"
#include "io/readers.hpp"
#include "io/text.hpp"
#include "io/words.hpp"

namespace eckart::io {
namespace {

constexpr auto npos = std::string_view::npos;

void drop_comments(std::vector<Record>& records) {
    for (Record& record : records) {
        record.text = trimmed(record.text.substr(0, record.text.find('#')));
    }
    std::erase_if(records, [](const Record& record) { return record.text.empty(); });
}

/// A number, or several with commas between them.
bool is_label(std::string_view word) {
    for (std::size_t comma = 0; (comma = word.find(',')) != npos; word.remove_prefix(comma + 1)) {
        if (!parse_number(word.substr(0, comma))) {
            return false;
        }
    }
    return parse_number(word).has_value();
}

bool is_pair(std::string_view word) {
    const std::size_t colon = word.find(':');
    return colon != npos && (word.starts_with("qid:") || parse_integer(word.substr(0, colon)));
}

/// What one line holds.
struct Row {
    std::string_view label;
    std::vector<std::pair<std::int32_t, double>> entries;

    /// Indices must lie in a range.
    void parse(const Record& record, Range indices) {
        label = {};
        entries.clear();
        Words words(record);
        for (bool is_first = true; !words.done(); is_first = false) {
            const std::string_view word = words.word("entry");
            const std::size_t colon = word.find(':');
            if (colon == npos && is_first && is_utf8(word)) {
                label = word;
            } else if (colon == npos) {
                words.fail(fmt::format("\"{}\" is not of the form index:value", excerpt(word)));
            } else if (!word.starts_with("qid:")) {
                const Index index = words.integer_in(word.substr(0, colon), "index", indices.begin,
                                                     indices.end - 1);
                entries.emplace_back(index, words.number_in(word.substr(colon + 1)));
            }
        }
        const auto index_of = &std::pair<std::int32_t, double>::first;
        if (!std::ranges::is_sorted(entries, {}, index_of)) {
            std::ranges::sort(entries, {}, index_of);
        }
        if (const auto twice = std::ranges::adjacent_find(entries, {}, index_of);
            twice != entries.end()) {
            words.fail(fmt::format("the index {} is given twice", twice->first));
        }
    }
};

/// Appends the rows with their indices as they stand, and returns the least of those.
Index append_rows(std::span<const Record> records, Range indices, TableBuilder& out) {
    std::vector<std::int64_t> offsets = {0};
    std::vector<Index> lines;
    for (const Record& record : records) {
        Index pairs = std::ranges::count(record.text, ':');
        for (std::size_t at = 0; (at = record.text.find("qid:", at)) != npos; ++at) {
            --pairs;
        }
        offsets.push_back(offsets.back() + pairs);
        lines.push_back(record.line);
    }
    std::vector<double> values(offsets.back());
    std::vector<std::int32_t> columns(offsets.back());
    std::vector<std::string> labels(records.size());
    const Index cost = 16 * (1 + offsets.back() / std::ssize(records));
    parse_in_parallel(std::ssize(records), cost, [&](Range range) {
        Row row;
        for (Index i = range.begin; i < range.end; ++i) {
            row.parse(records[i], indices);
            if (std::ssize(row.entries) != offsets[i + 1] - offsets[i]) {
                Words(records[i]).fail("a qid is not of the form qid:number");
            }
            labels[i] = row.label;
            for (Index e = offsets[i]; const auto& entry : row.entries) {
                std::tie(columns[e], values[e]) = entry;
                ++e;
            }
        }
    });
    const Index least = columns.empty() ? indices.end : std::ranges::min(columns);
    const Index cols = columns.empty() ? 1 : std::ranges::max(columns) + 1;
    out.append(csr(std::move(values), std::move(columns), std::move(offsets), cols));
    out.append_ids(labels);
    out.append_lines(lines);
    return least;
}

}  // namespace

bool SvmlightReader::recognizes(std::string_view start) {
    std::vector<Record> records = split_records(start);
    drop_comments(records);
    for (const Record& record : records) {
        Words words(record);
        const std::string_view first = words.word("label");
        if (!is_label(first)) {
            // In a file of many labels to a row, a row may have none. A time of day is no pair.
            return is_pair(first) && !words.done() && is_pair(words.word("entry")) &&
                   record.text.find(',') == npos;
        }
        if (!words.done()) {
            return is_pair(words.word("entry")) &&
                   record.text.find_first_of(",;", first.size()) == npos;
        }
    }
    return false;
}

void SvmlightReader::read(ByteStream& in, TableBuilder& out) {
    out.describe({.format = "svmlight", .has_ids = true, .id_name = "label"});
    const bool has_zero = options_.zero_based.value_or(true);
    const Range indices{has_zero ? 0 : 1,
                        options_.n_features
                            ? *options_.n_features + (options_.zero_based == true ? 0 : 1)
                            : std::numeric_limits<std::int32_t>::max()};
    RecordReader reader(in, out.working_bytes() / 4);
    for (std::vector<Record> records; !(records = reader.next()).empty();) {
        drop_comments(records);
        if (!records.empty()) {
            const Index least = append_rows(records, indices, out);
            least_ = std::min(least, least_.value_or(least));
        }
    }
}

void SvmlightReader::finish(TableBuilder& out) const {
    if (!least_) {
        return;
    }
    const std::int32_t first = options_.zero_based.value_or(least_ == 0) ? 0 : 1;
    const Index found = out.cols() - first;
    if (!options_.n_features) {
        check_sparse_shape(out.rows(), found, out.stored(), "the indices give");
    } else if (found > *options_.n_features) {
        throw InvalidInput(fmt::format("the indices run from 0 to {}, but there are only {}",
                                       found - 1, counted(*options_.n_features, "column")));
    } else if (first == 1 && !options_.zero_based && found < *options_.n_features) {
        out.warn(
            "the svmlight indices are taken to count from 1, since none is 0; pass --zero-based or "
            "--no-zero-based to settle that");
    }
    out.number_columns(first, options_.n_features.value_or(found));
}

}  // namespace eckart::io
