#pragma once

#include <limits>

#include "data/passes.hpp"

namespace eckart {

/// A pass with its type erased, together with the statistics merged so far.
template <Real T>
struct Job {
    std::string_view name;
    /// Runs the pass on a block and merges the result. Blocks come in order.
    std::function<void(const Block<T>&)> absorb;
    /// For rows that are elsewhere: the pass as find_pass(name) takes it, and what merges the
    /// statistics that come back.
    std::function<wire::Parcel()> pack = {};
    std::function<void(std::string_view)> absorb_packed = {};
};

/// What an executor keeps between the passes of one fit: each block's other forms.
using Forms = std::map<Index, std::map<std::type_index, std::any>>;

/// Takes rows piece by piece, and keeps them where an executor keeps its own.
template <Real T>
class Shelf {
public:
    virtual ~Shelf() = default;

    virtual void append(const Data<T>& rows) = 0;
    [[nodiscard]] virtual Data<T> finish() = 0;
};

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
    /// The bytes of rows that a fit may hold as a sample.
    Index sample_bytes = std::numeric_limits<Index>::max();
    /// The bytes that a fit may hold apart from rows: its model, and the sums of a pass.
    double model_bytes = std::numeric_limits<double>::infinity();
    /// If the rows came from files: where those hold an entry, in words.
    std::function<std::string(Index row, Index column)> locate;

    virtual void run(const Job<T>& job, Forms& forms) const = 0;
    /// All rows as one block, if they are in memory as one.
    [[nodiscard]] virtual std::optional<Block<T>> whole(Forms& /*forms*/) const { return {}; }
    /// Room for row state beside the data, or null to have it in memory.
    [[nodiscard]] virtual std::shared_ptr<RowBytes> keep_rows(Index /*bytes_per_row*/) const {
        return nullptr;
    }
    /// Room for a sample that is too large to hold, or null if there is none.
    [[nodiscard]] virtual std::unique_ptr<Shelf<T>> keep_sample() const { return nullptr; }
    /// The same rows with this column of weights, if the executor keeps those beside its data.
    [[nodiscard]] virtual std::optional<Data<T>> with_weights(
        const Data<double>& /*column*/) const {
        return {};
    }
    /// Throws InvalidInput, with the remedy, if `what` needs more than model_bytes.
    virtual void require(double /*bytes*/, std::string_view /*what*/) const {}
};

}  // namespace detail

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
            Job<T> job = job_for(pass);
            job.absorb = std::cref(pass);
            job.absorb_packed = [](std::string_view /*none*/) {};
            data_.executor().run(job, forms_);
        } else {
            std::optional<Stats> total;
            run_each(pass, [&](Stats stats) {
                if (total) {
                    total->merge(stats);
                } else {
                    total = std::move(stats);
                }
            });
            return std::move(total).value();
        }
    }

    /// Hands the statistics of consecutive runs of rows to `take`, in order and unmerged.
    template <class Pass, class Take>
    void run_each(const Pass& pass, Take&& take) {
        using Stats = std::invoke_result_t<Pass, const Block<T>&>;
        Job<T> job = job_for(pass);
        job.absorb = [&](const Block<T>& block) { take(pass(block)); };
        job.absorb_packed = [&](std::string_view bytes) { take(wire::unpacked<Stats>({bytes})); };
        data_.executor().run(job, forms_);
    }

    [[nodiscard]] const detail::Executor<T>& executor() const { return data_.executor(); }

    /// Uninitialized state, `width` values for each row.
    template <class V>
    [[nodiscard]] Rows<V> make_rows(Index width) const {
        Rows<V> state;
        if (auto bytes = data_.executor().keep_rows(width * sizeof(V))) {
            bind(state, std::move(bytes), rows(), width);
            return state;
        }
        return {std::make_shared<MemoryRowStore<V>>(allocate<V>(rows(), width)), rows(), width};
    }

    /// The most rows that a sample held in memory may have.
    [[nodiscard]] Index most_sample_rows() const {
        const Index entry_bytes = sizeof(T) + (is_sparse() ? sizeof(std::int32_t) : 0);
        return data_.executor().sample_bytes / (entry_bytes * ceil_div(stored(), rows()) + 64);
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
    template <class Pass>
    static Job<T> job_for(const Pass& pass) {
        return {detail::Entered<T, Pass>::name, {}, [&pass] { return wire::packed(pass); }, {}};
    }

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
