#include "io/table_builder.hpp"

#include <fmt/format.h>

#include "io/readers.hpp"
#include "io/text.hpp"

namespace eckart {

struct RowIds::Store {
    Spool text;
    /// Where each id starts, and then where the last ends.
    Spool offsets;
};

Index RowIds::size() const {
    return store_ ? store_->offsets.size() / Index{sizeof(Index)} - 1 : 0;
}

std::vector<std::string> RowIds::slice(Index first, Index count) const {
    std::vector<std::string> ids;
    if (store_) {
        const auto offsets = store_->offsets.items<Index>(first, count + 1);
        const auto text = store_->text.items<char>(offsets[0], offsets[count] - offsets[0]);
        for (Index i = 0; i < count; ++i) {
            ids.emplace_back(text.data() + offsets[i] - offsets[0], offsets[i + 1] - offsets[i]);
        }
    }
    return ids;
}

namespace io {
namespace {

/// How a heading differs from the first, in words, or nothing.
std::string difference(const Heading& next, const Heading& first) {
    const auto width = [](const Heading& heading) {
        return heading.cols == 0 ? "svmlight's numbered columns" : counted(heading.cols, "column");
    };
    if (next.cols != first.cols) {
        return fmt::format("there are {} here but {}", width(next), width(first));
    }
    if (next.feature_names.empty() != first.feature_names.empty()) {
        return next.feature_names.empty() ? "the columns have no names here but have them"
                                          : "the columns have names here but none";
    }
    const auto [here, there] = std::ranges::mismatch(next.feature_names, first.feature_names);
    if (here != next.feature_names.end()) {
        return fmt::format("a column is named \"{}\" here but \"{}\"", excerpt(*here),
                           excerpt(*there));
    }
    if (next.has_ids != first.has_ids) {
        return next.has_ids ? "the rows have ids here but none"
                            : "the rows have no ids here but have them";
    }
    return {};
}

}  // namespace

/// Where each row came from.
struct TableBuilder::Origins {
    struct Part {
        std::string source;
        Index first_row = 0;
        /// The place of its first row among `lines`.
        Index first_line = 0;
        std::vector<Index> fields;
    };

    std::vector<Part> parts;
    Spool lines;
    std::vector<std::string> names;
    std::optional<Index> first_index;

    [[nodiscard]] std::string locate(Index row, Index column) const {
        const Part& part = *(std::ranges::upper_bound(parts, row, {}, &Part::first_row) - 1);
        row -= part.first_row;
        const std::string name = names.empty() ? "" : names.at(column);
        if (part.fields.empty() && !first_index) {
            return fmt::format("{}: row {}, column {} ({}counting from 1)", part.source, row + 1,
                               column + 1,
                               name.empty() ? "" : fmt::format("\"{}\", ", excerpt(name)));
        }
        const Index line = lines.items<Index>(part.first_line + row, 1).front();
        return fmt::format("{}: {}", part.source,
                           first_index
                               ? fmt::format("line {}, index {}", line, column + *first_index)
                               : place_in_csv(line, part.fields.at(column), name));
    }
};

TableBuilder::TableBuilder(Room room, Index files)
    : room_(std::move(room)),
      files_(files),
      ids_(std::make_shared<RowIds::Store>()),
      origins_(std::make_shared<Origins>()) {
    if (!would_hold(1, 0)) {
        spill();
    }
}

void TableBuilder::start_file(std::string source, std::optional<FileStamp> stamp, bool is_gzipped) {
    source_ = std::move(source);
    is_gzipped_ = is_gzipped;
    if (stamp) {
        stamps_.push_back(*std::move(stamp));
    }
}

void TableBuilder::describe(Heading heading) {
    heading.format += is_gzipped_ ? ", gzipped" : "";
    if (const std::string fault = first_ ? difference(heading, *first_) : ""; !fault.empty()) {
        throw InvalidInput(fmt::format("{} in {}; files that form one table need the same columns",
                                       fault, origins_->parts.front().source));
    }
    origins_->parts.push_back(
        {source_, rows_, origins_->lines.size() / Index{sizeof(Index)}, heading.fields});
    if (!first_) {
        origins_->names = heading.feature_names;
        first_ = std::move(heading);
    }
}

template <Real T>
RowSpool<T>& TableBuilder::spool_for(bool is_sparse) {
    if (rows_ == 0) {
        spool_.emplace<RowSpool<T>>();
        is_sparse_ = is_sparse;
        if (is_spilled_) {
            spill();
        }
    }
    if (!std::holds_alternative<RowSpool<T>>(spool_) || is_sparse != is_sparse_) {
        const auto kind = [](bool sparse, bool is_float) {
            return fmt::format("{} {}", sparse ? "sparse" : "dense",
                               is_float ? "float32" : "float64");
        };
        throw InvalidInput(
            fmt::format("the rows are read as {} here but as {} in {}; save all the files alike",
                        kind(is_sparse, std::same_as<T, float>),
                        kind(is_sparse_, std::holds_alternative<RowSpool<float>>(spool_)),
                        origins_->parts.front().source));
    }
    return std::get<RowSpool<T>>(spool_);
}

void TableBuilder::append(const AnyData& rows) {
    const auto add = [this]<Real T>(const Data<T>& x) {
        if (!would_hold(static_cast<double>(x.stored()) * sizeof(T), x.rows())) {
            spill();
        }
        spool_for<T>(x.is_sparse()).append(x);
        rows_ += x.rows();
    };
    std::visit(add, rows);
}

void TableBuilder::adopt(const AnyData& rows) {
    if (files_ > 1 || is_spilled_) {
        return append(rows);
    }
    adopted_ = rows;
    rows_ = std::visit([](const auto& x) { return x.rows(); }, rows);
}

template <Real T>
void TableBuilder::refer(const Extent& extent, Index cols) {
    spill();
    spool_for<T>(false).refer(extent, cols);
    rows_ += extent.rows;
}

template void TableBuilder::refer<float>(const Extent&, Index);
template void TableBuilder::refer<double>(const Extent&, Index);

void TableBuilder::append_ids(std::span<const std::string> ids) {
    std::string text;
    std::vector<Index> offsets(ids_->offsets.size() == 0 && !ids.empty() ? 1 : 0);
    for (const std::string& id : ids) {
        text += id;
        offsets.push_back(ids_->text.size() + std::ssize(text));
    }
    ids_->text.append(text.data(), std::ssize(text));
    ids_->offsets.append(offsets.data(), std::ssize(offsets));
}

void TableBuilder::append_lines(std::span<const Index> lines) {
    origins_->lines.append(lines.data(), std::ssize(lines));
}

void TableBuilder::warn(std::string warning) {
    if (std::ranges::find(warnings_, warning) == warnings_.end()) {
        warnings_.push_back(std::move(warning));
    }
}

void TableBuilder::number_columns(std::int32_t first, Index cols) {
    origins_->first_index = first;
    std::visit([&](auto& spool) { spool.renumber_columns(first, cols); }, spool_);
}

bool TableBuilder::would_hold(double bytes, Index rows) const {
    const Index held = std::visit([](const auto& spool) { return spool.bytes(); }, spool_);
    const Index beside = ids_->text.size() + (rows_ + rows) * (room_.per_row + 16);
    // A fit may hold the data a second time, transposed or in low precision.
    return !room_.budget ||
           (!is_spilled_ && 2 * (static_cast<double>(held) + bytes) + static_cast<double>(beside) <=
                                static_cast<double>(room_.to_hold));
}

Index TableBuilder::working_bytes() const {
    constexpr Index least = Index{32} << 20;
    return room_.budget ? std::max(room_.budget->bytes / 2, least)
                        : std::numeric_limits<Index>::max();
}

const Heading* TableBuilder::first_heading() const { return first_ ? &*first_ : nullptr; }

Index TableBuilder::cols() const {
    return std::visit([](const auto& spool) { return spool.cols(); }, spool_);
}

Index TableBuilder::stored() const {
    return std::visit([](const auto& spool) { return spool.stored(); }, spool_);
}

void TableBuilder::spill() {
    is_spilled_ = true;
    std::visit([&](auto& spool) { spool.spill(room_.budget.value()); }, spool_);
    for (Spool* spool : {&ids_->text, &ids_->offsets, &origins_->lines}) {
        spool->spill();
    }
}

Table TableBuilder::finish() {
    std::ranges::for_each(stamps_, &FileStamp::check);
    const auto locate = [origins = origins_](Index row, Index column) {
        return origins->locate(row, column);
    };
    const auto finish_rows = [&](auto& spool) -> AnyData {
        spool.set_origin(stamps_, locate);
        return spool.finish();
    };
    if (is_spilled_ && is_in_ram(temporary_folder())) {
        warn(fmt::format(
            "temporary files go to {}, which is in RAM and so adds to the memory used; set TMPDIR "
            "to a folder on a disk",
            temporary_folder().string()));
    }
    const Heading& heading = first_.value();
    const Index others = std::ssize(origins_->parts) - 1;
    return {.data = adopted_ ? *adopted_ : std::visit(finish_rows, spool_),
            .source = origins_->parts.front().source +
                      (others > 0 ? " and " + counted(others, "more file") : ""),
            .format = heading.format,
            .feature_names = heading.feature_names,
            .row_ids = heading.has_ids ? RowIds(ids_) : RowIds(),
            .id_name = heading.id_name,
            .warnings = warnings_,
            .fields = heading.fields,
            .locate = locate,
            .memory = is_spilled_ ? std::optional(room_.budget.value().bytes) : std::nullopt};
}

}  // namespace io
}  // namespace eckart
