// The executor for data in memory, and the functions that wrap a caller's arrays in it.

#include <fmt/format.h>

#include <limits>

#include "data/local.hpp"
#include "data/validation.hpp"

namespace eckart {
namespace {

constexpr Index most_sparse_lines = std::numeric_limits<std::int32_t>::max();

template <Real T>
class MemoryExecutor final : public detail::Executor<T> {
public:
    /// Keeps `owner`, which holds whatever the blocks point to and the caller does not.
    MemoryExecutor(std::vector<Block<T>> blocks, std::any owner)
        : blocks_(std::move(blocks)), owner_(std::move(owner)) {
        this->cols = blocks_.front().cols;
        this->is_sparse = blocks_.front().is_sparse();
        for (Block<T>& block : blocks_) {
            block.first_row = this->rows;
            this->rows += block.rows;
            this->stored += block.stored();
        }
    }

    void run(const Job<T>& job, Forms& forms) const override {
        for (const Block<T>& block : blocks_) {
            job.absorb(with_forms(block, forms));
        }
    }

    [[nodiscard]] std::optional<Block<T>> whole(Forms& forms) const override {
        return blocks_.size() == 1 ? std::optional(with_forms(blocks_.front(), forms))
                                   : std::nullopt;
    }

    [[nodiscard]] const std::vector<Block<T>>& blocks() const { return blocks_; }

private:
    static Block<T> with_forms(Block<T> block, Forms& forms) {
        block.forms = &forms[block.first_row];
        return block;
    }

    std::vector<Block<T>> blocks_;
    std::any owner_;
};

template <Real T>
Data<T> in_memory(std::vector<Block<T>> blocks, std::any owner = {}) {
    return Data<T>(std::make_shared<MemoryExecutor<T>>(std::move(blocks), std::move(owner)));
}

template <Real T>
Data<T> in_memory(View<const T> m, std::any owner = {}) {
    return in_memory<T>({{.rows = m.rows, .cols = m.cols, .dense = m}}, std::move(owner));
}

template <Real T>
const std::vector<Block<T>>& blocks_of(const Data<T>& x) {
    const auto* held = dynamic_cast<const MemoryExecutor<T>*>(&x.executor());
    if (held == nullptr) {
        throw InvalidInput("the table is not in memory; to join files, give scan() all of them");
    }
    return held->blocks();
}

template <class I, class Offset>
void check_structure(const I* columns, const Offset* offsets, Index rows, Index cols,
                     Index stored) {
    check_shape(rows, cols);
    if (std::max(rows, cols) > most_sparse_lines) {
        throw InvalidInput(fmt::format("a sparse X of {} x {} exceeds the limit of {} a side", rows,
                                       cols, most_sparse_lines));
    }
    if (offsets[0] != 0 || offsets[rows] != stored ||
        !std::is_sorted(offsets, offsets + rows + 1)) {
        throw InvalidInput(fmt::format(
            "the row offsets of sparse X must rise from 0 to its {} stored entries", stored));
    }
    parallel_for(stored, grain_for(1), [&](Range r) {
        I low = 0;
        I high = 0;
        for (Index e = r.begin; e < r.end; ++e) {
            low = std::min(low, columns[e]);
            high = std::max(high, columns[e]);
        }
        if (low < 0 || high >= cols) {
            throw InvalidInput(fmt::format("sparse X has {} columns but an entry in column {}",
                                           cols, low < 0 ? low : high));
        }
    });
}

template <Real T>
bool has_repeats(SparseView<T> m) {
    const Index grain = grain_for(1 + m.stored() / m.rows);
    return 0 < sum_over(m.rows, grain, [&](Range rows) {
               // Only rows that are out of order need the marks.
               std::vector<std::int32_t> last_row;
               for (Index i = rows.begin; i < rows.end; ++i) {
                   const auto* first = m.columns + m.offsets[i];
                   const auto* last = m.columns + m.offsets[i + 1];
                   if (std::adjacent_find(first, last, std::greater_equal()) == last) {
                       continue;
                   }
                   last_row.resize(m.cols, -1);
                   for (; first != last; ++first) {
                       if (std::exchange(last_row[*first], static_cast<std::int32_t>(i)) == i) {
                           return 1;
                       }
                   }
               }
               return 0;
           });
}

template <Real T>
SparseMatrix<T> with_repeats_added(SparseView<T> m) {
    SparseMatrix<T> result;
    result.cols = m.cols;
    std::vector<std::int64_t> place(m.cols, -1);
    for (Index i = 0; i < m.rows; ++i) {
        for (Index e = m.offsets[i]; e < m.offsets[i + 1]; ++e) {
            if (const std::int32_t j = m.columns[e]; place[j] >= result.offsets.back()) {
                result.values[place[j]] += m.values[e];
            } else {
                place[j] = std::ssize(result.values);
                result.values.push_back(m.values[e]);
                result.columns.push_back(j);
            }
        }
        result.offsets.push_back(std::ssize(result.values));
    }
    return result;
}

template <Real T>
Data<T> in_memory(SparseView<T> m, std::shared_ptr<SparseMatrix<T>> owner) {
    if (has_repeats(m)) {
        owner = std::make_shared<SparseMatrix<T>>(with_repeats_added(m));
        m = owner->view();
    }
    return in_memory<T>({{.rows = m.rows, .cols = m.cols, .sparse = m}}, std::move(owner));
}

/// The indices as type To: the caller's own if they are that already, else a copy.
template <class To, class From>
const To* converted(const From* indices, Index count, std::vector<To>& copy) {
    if constexpr (std::same_as<To, From>) {
        return indices;
    } else {
        copy.assign(indices, indices + count);
        return copy.data();
    }
}

}  // namespace

template <Real T>
Index Data<T>::rows() const {
    return executor_->rows;
}

template <Real T>
Index Data<T>::cols() const {
    return executor_->cols;
}

template <Real T>
bool Data<T>::is_sparse() const {
    return executor_->is_sparse;
}

template <Real T>
Index Data<T>::stored() const {
    return executor_->stored;
}

template <Real T>
Data<T> dense(const T* values, Index rows, Index cols) {
    return dense(values, rows, cols, cols, 1);
}

template <Real T>
Data<T> dense(const T* values, Index rows, Index cols, Index row_step, Index col_step) {
    check_shape(rows, cols);
    if (col_step == 1 || cols == 1) {
        return in_memory(View<const T>{values, rows, cols, row_step});
    }
    if (row_step == 1) {
        return dense(transposed<T>(View<const T>{values, cols, rows, col_step}));
    }
    Matrix<T> copy = allocate<T>(rows, cols);
    parallel_for(rows, grain_for(cols), [&](Range r) {
        for (Index i = r.begin; i < r.end; ++i) {
            for (Index j = 0; j < cols; ++j) {
                copy(i, j) = values[i * row_step + j * col_step];
            }
        }
    });
    return dense(std::move(copy));
}

template <Real T>
Data<T> dense(Matrix<T>&& matrix) {
    check_shape(matrix.rows(), matrix.cols());
    const auto owner = std::make_shared<const Matrix<T>>(std::move(matrix));
    return in_memory(view(*owner), owner);
}

template <Real T, std::signed_integral I>
Data<T> csr(const T* values, const I* columns, const I* offsets, Index rows, Index cols,
            Index stored) {
    check_structure(columns, offsets, rows, cols, stored);
    const auto copies = std::make_shared<SparseMatrix<T>>();
    return in_memory(SparseView<T>{values, converted(columns, stored, copies->columns),
                                   converted(offsets, rows + 1, copies->offsets), rows, cols},
                     copies);
}

template <Real T>
Data<T> csr(std::vector<T> values, std::vector<std::int32_t> columns,
            std::vector<std::int64_t> offsets, Index cols) {
    if (values.size() != columns.size()) {
        throw InvalidInput(fmt::format("sparse X has {} values but {} column indices",
                                       values.size(), columns.size()));
    }
    check_structure(columns.data(), offsets.data(), std::ssize(offsets) - 1, cols,
                    std::ssize(values));
    const auto owner = std::make_shared<SparseMatrix<T>>(
        SparseMatrix<T>{std::move(values), std::move(columns), std::move(offsets), cols});
    return in_memory(owner->view(), owner);
}

template <Real T>
Data<T> weighted(const Data<T>& x, Vector<double> weights) {
    check_weight_count(weights.size(), x.rows());
    check_any_weight(check_weight_values({weights.data(), weights.data() + weights.size()}, 0));
    if (auto kept = x.executor().with_weights(dense(weights.data(), weights.size(), 1))) {
        return *std::move(kept);
    }
    const auto owner = std::make_shared<const Vector<double>>(std::move(weights));
    const bool all_one = (owner->array() == 1).all();
    std::vector<Block<T>> blocks = blocks_of(x);
    for (Block<T>& block : blocks) {
        block.weights = all_one ? nullptr : owner->data() + block.first_row;
    }
    return in_memory(std::move(blocks), std::pair(x, owner));
}

template <Real T>
Data<T> checked_csr(SparseView<T> rows) {
    return in_memory<T>({{.rows = rows.rows, .cols = rows.cols, .sparse = rows}});
}

template <Real T>
Data<T> stack(const std::vector<Data<T>>& parts) {
    if (parts.empty()) {
        throw InvalidInput("there are no tables to stack");
    }
    std::vector<Block<T>> blocks;
    for (const Data<T>& part : parts) {
        if (part.cols() != parts.front().cols()) {
            throw InvalidInput(fmt::format("cannot stack tables of {} and {} features",
                                           parts.front().cols(), part.cols()));
        }
        if (part.is_sparse() != parts.front().is_sparse()) {
            throw InvalidInput("cannot stack dense tables with sparse ones");
        }
        blocks.insert(blocks.end(), blocks_of(part).begin(), blocks_of(part).end());
    }
    return in_memory(std::move(blocks), parts);
}

#define ECKART_INSTANTIATE(T)                                                                      \
    template class Data<T>;                                                                        \
    template Data<T> dense(const T*, Index, Index);                                                \
    template Data<T> dense(const T*, Index, Index, Index, Index);                                  \
    template Data<T> dense(Matrix<T>&&);                                                           \
    template Data<T> csr(const T*, const std::int32_t*, const std::int32_t*, Index, Index, Index); \
    template Data<T> csr(const T*, const std::int64_t*, const std::int64_t*, Index, Index, Index); \
    template Data<T> csr(std::vector<T>, std::vector<std::int32_t>, std::vector<std::int64_t>,     \
                         Index);                                                                   \
    template Data<T> weighted(const Data<T>&, Vector<double>);                                     \
    template Data<T> checked_csr(SparseView<T>);                                                   \
    template Data<T> stack(const std::vector<Data<T>>&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
