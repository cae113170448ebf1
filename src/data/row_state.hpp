#pragma once

// What stands behind Rows: a matrix in memory, or bytes that an executor keeps beside its data.

#include "core/matrix.hpp"

namespace eckart {

/// A fixed number of bytes for each row of some data, wherever its executor keeps them.
class RowBytes {
public:
    RowBytes() = default;
    RowBytes(const RowBytes&) = delete;
    RowBytes& operator=(const RowBytes&) = delete;
    virtual ~RowBytes() = default;

    /// The bytes of one block's rows, for as long as a pass is visiting that block.
    virtual std::byte* window(Index first, Index count) = 0;
    /// Copies the bytes of any rows, outside a pass.
    virtual void read(Index first, Index count, std::byte* out) = 0;
};

/// The state of a worker that has one block, whose bytes are these.
std::shared_ptr<RowBytes> one_block_of_rows(std::byte* bytes);

template <class V>
class MemoryRowStore final : public detail::RowStore<V> {
public:
    explicit MemoryRowStore(Matrix<V> values) : values_(std::move(values)) {}

    V* window(Index first, Index /*count*/) override {
        return values_.data() + first * values_.cols();
    }
    Matrix<V> read(Index first, Index count) override { return values_.middleRows(first, count); }
    Matrix<V>& gather() override { return values_; }

private:
    Matrix<V> values_;
};

template <class V>
class KeptRowStore final : public detail::RowStore<V> {
public:
    KeptRowStore(std::shared_ptr<RowBytes> bytes, Index rows, Index cols)
        : bytes_(std::move(bytes)), rows_(rows), cols_(cols) {}

    V* window(Index first, Index count) override {
        return reinterpret_cast<V*>(bytes_->window(first, count));
    }
    Matrix<V> read(Index first, Index count) override {
        Matrix<V> values = allocate<V>(count, cols_);
        bytes_->read(first, count, reinterpret_cast<std::byte*>(values.data()));
        return values;
    }
    Matrix<V>& gather() override {
        if (gathered_.rows() == 0) {
            gathered_ = read(0, rows_);
        }
        return gathered_;
    }

    [[nodiscard]] const std::shared_ptr<RowBytes>& bytes() const { return bytes_; }

private:
    std::shared_ptr<RowBytes> bytes_;
    Index rows_;
    Index cols_;
    Matrix<V> gathered_;
};

template <class V>
void bind(Rows<V>& state, std::shared_ptr<RowBytes> bytes, Index rows, Index cols) {
    state = {std::make_shared<KeptRowStore<V>>(std::move(bytes), rows, cols), rows, cols};
}

/// The bytes that an executor keeps for these rows, or null if they are in memory.
template <class V>
std::shared_ptr<RowBytes> bytes_of(const Rows<V>& state) {
    const auto* kept = dynamic_cast<const KeptRowStore<V>*>(&state.store());
    return kept != nullptr ? kept->bytes() : nullptr;
}

}  // namespace eckart
