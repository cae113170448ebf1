#pragma once

#include "data/executor.hpp"

namespace eckart {

/// Rows drawn from some data and held in memory.
template <Real T>
struct Drawn {
    /// Dense rows end to end, or the entries of sparse ones.
    std::vector<T> values;
    std::vector<std::int32_t> columns;
    std::vector<std::int64_t> lengths;
    std::vector<double> weights;

    void merge(const Drawn& later);
    /// The rows as weighted data.
    [[nodiscard]] Data<T> data(Index cols, bool is_sparse) &&;
};

/// Takes row i of a block with probability chance(i), at most one, and divides its weight by that,
/// so that any weighted sum keeps its expectation. The draw depends on the seed and the row alone.
template <Real T>
Drawn<T> draw_rows(const Block<T>& block, Seed seed, const std::function<double(Index)>& chance);

/// The rows in order, some at a time and in memory, for methods that are sequential by nature.
template <Real T>
class Batches {
public:
    explicit Batches(Source<T>& x) : x_(x) {}

    [[nodiscard]] Index left() const { return x_.rows() - next_; }
    /// The next `count` rows, or nothing if none of them has any weight.
    std::optional<Source<T>> take(Index count);

private:
    Source<T>& x_;
    Index next_ = 0;
    /// Rows that are not in memory are fetched many batches at a time.
    std::optional<Source<T>> fetched_;
    Range held_;
};

/// `count` different rows, each drawn in proportion to its weight. If fewer have any, only those.
template <Real T>
Matrix<T> choose_rows(Source<T>& x, Index count, Seed seed);

}  // namespace eckart
