#pragma once

// The executor for rows that other processes hold, and what those processes do with a pass. How
// the bytes get there and back is left to a Workers.

#include <mutex>

#include "data/executor.hpp"

namespace eckart {

/// The processes that hold some data, as partitions of consecutive rows.
class Workers {
public:
    Workers() = default;
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    virtual ~Workers() = default;

    /// Has every Partition run the pass, and returns what find_pass(name).merge makes of their
    /// statistics. The states of the parcel are among those that keep_rows() gave.
    virtual std::string run(std::string_view name, const wire::Parcel& pass) = 0;
    /// Room for row state beside each partition, for as long as the result lives.
    virtual std::shared_ptr<RowBytes> keep_rows(Index bytes_per_row) = 0;
};

/// What is known of the data without asking the workers. The fields are those of an executor.
struct RemoteLayout {
    Index rows = 0;
    Index cols = 0;
    Index stored = 0;
    bool is_sparse = false;
    Index sample_bytes = 0;
};

/// @throws InvalidInput if there are no rows or no columns.
template <Real T>
Data<T> remote(std::shared_ptr<Workers> workers, const RemoteLayout& layout);

/// One partition's place in the data, and the forms that passes have made of its rows. It does not
/// hold the rows, which a worker may move or spill between passes.
class Partition {
public:
    explicit Partition(Index first_row) : first_row_(first_row) {}

    /// Runs a packed pass on rows in memory, and returns its packed statistics. `weights` is null
    /// if every row counts once. Threads may share the partition.
    template <Real T>
    std::string run(const Data<T>& rows, const double* weights, std::string_view name,
                    wire::Reader pass);

private:
    Index first_row_;
    Forms forms_;
    std::mutex mutex_;
};

}  // namespace eckart
