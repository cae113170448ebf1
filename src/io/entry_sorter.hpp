#pragma once

#include "io/coordinates.hpp"
#include "io/table_builder.hpp"

namespace eckart::io {

/// Takes the entries of a sparse matrix in any order, and gives a table its rows. If they do not
/// fit in memory they are dealt into bands of rows on disk, each of which then does.
class EntrySorter {
public:
    EntrySorter(Index rows, Index cols, TableBuilder& out);

    void add(std::span<const Entry<double>> entries);
    void finish();

private:
    struct Band {
        Range rows;
        /// Its place among all entries, once those are in order of band.
        Range entries;
    };

    [[nodiscard]] Index count() const;
    [[nodiscard]] std::vector<Band> plan_bands() const;
    void deal(const std::vector<Band>& bands, const File& to) const;

    Index rows_;
    Index cols_;
    TableBuilder& out_;
    Spool entries_;
    /// The entries in each run of rows. Bands are made of whole runs.
    Index run_rows_;
    std::vector<Index> run_counts_;
    bool is_in_order_ = true;
    Index last_row_ = 0;
};

}  // namespace eckart::io
