#pragma once

#include "data/block.hpp"

namespace eckart {

/// A pass with its type erased, together with the statistics merged so far.
template <Real T>
struct Job {
    std::string_view name;
    /// Runs the pass on a block and merges the result. Blocks come in order.
    std::function<void(const Block<T>&)> absorb;
};

/// What an executor keeps between the passes of one fit: each block's other forms.
using Forms = std::map<Index, std::map<std::type_index, std::any>>;

namespace detail {

/// Brings passes and rows together. It is immutable, so fits on several threads may share one.
template <Real T>
class Executor {
public:
    Executor() = default;
    Executor(const Executor&) = delete;
    Executor& operator=(const Executor&) = delete;
    virtual ~Executor() = default;

    Index rows = 0;
    Index cols = 0;
    Index stored = 0;
    bool is_sparse = false;

    virtual void run(const Job<T>& job, Forms& forms) const = 0;
    /// All rows as one block, if they are in memory as one.
    [[nodiscard]] virtual std::optional<Block<T>> whole(Forms& forms) const = 0;
};

}  // namespace detail

template <class V>
class MemoryRowStore final : public detail::RowStore<V> {
public:
    explicit MemoryRowStore(Matrix<V> values) : values_(std::move(values)) {}

    V* window(Index first, Index /*count*/) override {
        return values_.data() + first * values_.cols();
    }
    Matrix<V>& gather() override { return values_; }

private:
    Matrix<V> values_;
};

/// The data as one fit sees it: something to run passes on.
///
/// A pass is an aggregate of parameters (numbers, matrices and Rows) with a `name` and a const
/// `operator()(const Block<T>&)`. That returns nothing, or statistics with a `merge` member that
/// takes those of the following rows. It changes nothing but its block's part of the Rows.
template <Real T>
class Source {
public:
    explicit Source(Data<T> data) : data_(std::move(data)) {}

    [[nodiscard]] Index rows() const { return data_.rows(); }
    [[nodiscard]] Index cols() const { return data_.cols(); }
    [[nodiscard]] Index stored() const { return data_.stored(); }
    [[nodiscard]] bool is_sparse() const { return data_.is_sparse(); }

    template <class Pass>
    auto run(const Pass& pass) {
        using Stats = std::invoke_result_t<Pass, const Block<T>&>;
        if constexpr (std::is_void_v<Stats>) {
            data_.executor().run({Pass::name, std::cref(pass)}, forms_);
        } else {
            std::optional<Stats> total;
            const auto absorb = [&](const Block<T>& block) {
                if (total) {
                    total->merge(pass(block));
                } else {
                    total = pass(block);
                }
            };
            data_.executor().run({Pass::name, absorb}, forms_);
            return std::move(total).value();
        }
    }

    /// Uninitialized state, `width` values for each row.
    template <class V>
    [[nodiscard]] Rows<V> make_rows(Index width) const {
        return {std::make_shared<MemoryRowStore<V>>(allocate<V>(rows(), width)), rows(), width};
    }

    /// For solvers that are no sum over rows, which apply only where this has a value.
    [[nodiscard]] std::optional<Block<T>> whole() { return data_.executor().whole(forms_); }

    /// Frees the forms that earlier passes made.
    void forget_forms() {
        for (auto& block : forms_) {
            block.second.clear();
        }
    }

private:
    Data<T> data_;
    Forms forms_;
};

/// Statistics that merge by adding: a number or a matrix.
template <class V>
struct Sum {
    V value;

    void merge(const Sum& other) { value += other.value; }
};

/// Merges any statistics, for reduce().
inline constexpr auto merge_stats = [](auto& total, const auto& part) { total.merge(part); };

}  // namespace eckart
