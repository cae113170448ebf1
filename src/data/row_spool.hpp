#pragma once

#include "data/local.hpp"
#include "data/spool.hpp"
#include "data/streamed.hpp"

namespace eckart {

/// Rows that arrive piece by piece, all dense or all sparse. They end as data in memory or, once
/// spill() has been called, as streamed data.
template <Real T>
class RowSpool final : public Shelf<T> {
public:
    explicit RowSpool(bool keeps_weights = false);

    /// Sparse pieces may differ in width; the widest counts.
    void append(const Data<T>& rows) override;
    /// Adds dense rows that stay in their file. Only after spill().
    void refer(const Extent& extent, Index cols);
    void spill(const Budget& budget);
    /// Takes `shift` from the column of every sparse entry, and sets the width.
    void renumber_columns(std::int32_t shift, Index cols);
    /// What streamed data is to know of its origin.
    void set_origin(std::vector<FileStamp> inputs, std::function<std::string(Index, Index)> locate);
    [[nodiscard]] Data<T> finish() override;

    [[nodiscard]] Index cols() const { return stored_.cols; }
    [[nodiscard]] Index stored() const { return stored_.stored; }
    [[nodiscard]] Index bytes() const { return spools_->values.size() + spools_->columns.size(); }

private:
    struct Spools {
        Spool values;
        Spool columns;
        Spool offsets;
        Spool weights;
    };

    void append_block(const Block<T>& block);

    std::shared_ptr<Spools> spools_ = std::make_shared<Spools>();
    StoredRows stored_;
    std::optional<Budget> budget_;
    bool keeps_weights_;
};

}  // namespace eckart
