#pragma once

#include <eckart/table.hpp>
#include <span>

#include "data/row_spool.hpp"

namespace eckart::io {

using AnyData = decltype(Table::data);

/// Whether a table is held in memory or streamed.
struct Room {
    /// The budget if it is streamed. Unset holds it whatever its size.
    std::optional<Budget> budget = {};
    /// It is held for as long as a fit of it would take no more than this.
    Index to_hold = 0;
    /// What that fit needs for each row, beside the data.
    Index per_row = 0;
};

/// What a file says about its columns.
struct Heading {
    std::string format;
    /// Zero if the highest index in any of the files tells.
    Index cols = 0;
    std::vector<std::string> feature_names = {};
    bool has_ids = false;
    std::string id_name = {};
    /// For CSV: the field of each column and of the ids, from 1.
    std::vector<Index> fields = {};
    Index id_field = 0;
};

/// A file that is sound but for having no rows. Among several, it is passed over.
class NoRows : public InvalidInput {
public:
    using InvalidInput::InvalidInput;
};

/// Makes one table of the rows that readers find in one file after another. It is held in memory
/// until it outgrows its room, and goes to temporary files from then on.
class TableBuilder {
public:
    TableBuilder(Room room, Index files);

    void start_file(std::string source, std::optional<FileStamp> stamp, bool is_gzipped);
    /// Comes before a file's rows. @throws InvalidInput if the first file had other columns.
    void describe(Heading heading);
    void append(const AnyData& rows);
    /// The same for all the rows of a file, which are not copied if it is the only one.
    void adopt(const AnyData& rows);
    /// Adds rows that stay in their file. Only if would_hold() is false for them.
    template <Real T>
    void refer(const Extent& extent, Index cols);
    void append_ids(std::span<const std::string> ids);
    /// The line that each row is on.
    void append_lines(std::span<const Index> lines);
    void warn(std::string warning);
    /// For files that number their columns: the number of the first, and how many there are.
    void number_columns(std::int32_t first, Index cols);
    [[nodiscard]] Table finish();

    /// Whether so many more bytes and rows would leave the table in memory.
    [[nodiscard]] bool would_hold(double bytes, Index rows) const;
    /// Whether the table has been found, or was told, not to fit.
    [[nodiscard]] bool is_streamed() const { return is_spilled_; }
    /// The bytes that a reader may hold for its own use once the table is streamed.
    [[nodiscard]] Index working_bytes() const;
    /// The heading of the first file, once there is one.
    [[nodiscard]] const Heading* first_heading() const;
    [[nodiscard]] Index rows() const { return rows_; }
    [[nodiscard]] Index cols() const;
    [[nodiscard]] Index stored() const;
    /// Streams the table from here on.
    void spill();

private:
    struct Origins;

    template <Real T>
    RowSpool<T>& spool_for(bool is_sparse);

    Room room_;
    Index files_;
    bool is_spilled_ = false;
    Index rows_ = 0;
    bool is_sparse_ = false;
    bool is_gzipped_ = false;
    std::string source_;
    std::optional<Heading> first_;
    std::variant<RowSpool<double>, RowSpool<float>> spool_;
    std::optional<AnyData> adopted_;
    std::shared_ptr<RowIds::Store> ids_;
    std::shared_ptr<Origins> origins_;
    std::vector<FileStamp> stamps_;
    std::vector<std::string> warnings_;
};

}  // namespace eckart::io
