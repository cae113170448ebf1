#pragma once

#include <Eigen/Core>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace eckart {

using Index = Eigen::Index;
using Seed = std::uint64_t;
using Label = std::int32_t;

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// Rows are samples, and are contiguous.
template <class V>
using Matrix = Eigen::Matrix<V, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class V>
using Vector = Eigen::Matrix<V, Eigen::Dynamic, 1>;

/// The base of all that eckart throws, apart from std::bad_alloc.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The data, or a file, cannot be used as asked.
class InvalidInput : public Error {
public:
    using Error::Error;
};

/// One entry of the data cannot be used. Positions count from zero.
class InvalidEntry : public InvalidInput {
public:
    /// The message starts with `place`, or without one with "X[row, column]".
    InvalidEntry(Index row, Index column, std::string cause, std::string_view place = {});

    Index row;
    Index column;
    /// What is wrong and the remedy, without the position.
    std::string cause;
};

/// An option is wrong whatever the data.
class InvalidOption : public Error {
public:
    using Error::Error;
};

/// Context::cancelled asked for the work to stop.
class Interrupted : public Error {
public:
    Interrupted() : Error("interrupted") {}
};

/// The state of an iterative stage after one more step.
struct Progress {
    std::string_view stage;
    Index step = 0;
    /// What the stage is reducing: a loss or a residual.
    double loss = 0;
    /// An estimate of the share of this stage that is done, from 0 to 1.
    double fraction = 0;
};

/// Options say what to compute; a context says how. Both callbacks run on the calling thread.
struct Context {
    /// Unset follows OpenMP, and so OMP_NUM_THREADS. The result does not depend on it.
    std::optional<int> threads = {};
    /// Polled several times a second. Returning true throws Interrupted.
    std::function<bool()> cancelled = {};
    std::function<void(const Progress&)> on_progress = {};
};

/// How a fit went.
struct Report {
    /// The route taken, such as "covariance" or "hals".
    std::string solver;
    Index n_iter = 0;
    /// False if the fit stopped at its iteration limit.
    bool converged = true;
    /// Sentences for the user: a limit was reached, or the data hold less than was asked for.
    std::vector<std::string> warnings;
};

namespace detail {

template <Real T>
class Executor;

/// Holds values for every row of some data, wherever that data lives.
template <class V>
class RowStore {
public:
    RowStore() = default;
    RowStore(const RowStore&) = delete;
    RowStore& operator=(const RowStore&) = delete;
    virtual ~RowStore() = default;

    /// The values of `count` rows from `first`, for the pass that is visiting those rows.
    virtual V* window(Index first, Index count) = 0;
    /// A copy of any rows.
    virtual Matrix<V> read(Index first, Index count) = 0;
    /// All rows, in this process's memory.
    virtual Matrix<V>& gather() = 0;
};

}  // namespace detail

/// One short row of results for each row of the data, kept where the data is. Copies share it.
template <class V>
class Rows {
public:
    Rows() = default;
    Rows(std::shared_ptr<detail::RowStore<V>> store, Index rows, Index cols)
        : store_(std::move(store)), rows_(rows), cols_(cols) {}

    [[nodiscard]] Index rows() const { return rows_; }
    [[nodiscard]] Index cols() const { return cols_; }
    /// The values as a matrix. Nothing is copied when the data is in memory.
    [[nodiscard]] const Matrix<V>& matrix() const& { return store_->gather(); }
    [[nodiscard]] Matrix<V> matrix() && {
        return store_.use_count() == 1 ? std::move(store_->gather()) : Matrix<V>(store_->gather());
    }
    /// A copy of `count` rows from `first`, for results too large to hold at once.
    [[nodiscard]] Matrix<V> slice(Index first, Index count) const {
        return store_->read(first, count);
    }
    [[nodiscard]] detail::RowStore<V>& store() const { return *store_; }

private:
    std::shared_ptr<detail::RowStore<V>> store_;
    Index rows_ = 0;
    Index cols_ = 0;
};

/// A read-only table of samples: dense or sparse, optionally weighted. Cheap to copy.
///
/// It refers to the caller's arrays, which must outlive it, unless they were moved in.
template <Real T>
class Data {
public:
    explicit Data(std::shared_ptr<const detail::Executor<T>> executor)
        : executor_(std::move(executor)) {}

    [[nodiscard]] Index rows() const;
    [[nodiscard]] Index cols() const;
    [[nodiscard]] bool is_sparse() const;
    /// The number of entries held: rows() * cols() if dense.
    [[nodiscard]] Index stored() const;
    [[nodiscard]] const detail::Executor<T>& executor() const { return *executor_; }

private:
    std::shared_ptr<const detail::Executor<T>> executor_;
};

/// A view of contiguous rows.
template <Real T>
Data<T> dense(const T* values, Index rows, Index cols);

/// A view with steps counted in entries. It is copied unless each row is contiguous.
template <Real T>
Data<T> dense(const T* values, Index rows, Index cols, Index row_step, Index col_step);

template <Real T>
Data<T> dense(const Matrix<T>& matrix) {
    return dense(matrix.data(), matrix.rows(), matrix.cols());
}

/// Takes the matrix over.
template <Real T>
Data<T> dense(Matrix<T>&& matrix);

/// A view of compressed sparse rows, with 32-bit or 64-bit indices. As in SciPy, columns may be
/// unsorted and repeated entries add up. `offsets` has rows + 1 entries and ends at `stored`.
/// @throws InvalidInput if an offset or a column is out of range.
template <Real T, std::signed_integral I>
Data<T> csr(const T* values, const I* columns, const I* offsets, Index rows, Index cols,
            Index stored);

/// Takes compressed sparse rows over.
template <Real T>
Data<T> csr(std::vector<T> values, std::vector<std::int32_t> columns,
            std::vector<std::int64_t> offsets, Index cols);

/// The same rows, each counting as many times as its weight says.
/// @throws InvalidInput unless there is one finite, non-negative weight per row, not all zero.
template <Real T>
Data<T> weighted(const Data<T>& x, Vector<double> weights);

/// Several tables with the same columns as one, without joining them in memory.
template <Real T>
Data<T> stack(const std::vector<Data<T>>& parts);

}  // namespace eckart
