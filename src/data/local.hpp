#pragma once

// For data whose rows this process can see: in memory, or streamed.

#include "data/executor.hpp"

namespace eckart {

/// Calls visit(block) for each block, in order.
template <Real T, class Visit>
void for_blocks(const Data<T>& x, Visit&& visit) {
    Forms forms;
    x.executor().run({"blocks", visit}, forms);
}

/// weighted(), with the weights as one dense, contiguous column. Streamed data stays within its
/// budget however long that is.
template <Real T>
Data<T> weighted_by(const Data<T>& x, const Data<double>& column);

/// A view of sparse rows that are known to be sound and free of repeats.
template <Real T>
Data<T> checked_csr(SparseView<T> rows);

/// A view that shares ownership of what it shows.
template <Real T>
Data<T> owning(Data<T> view, std::shared_ptr<const void> owner) {
    const auto held = std::make_shared<std::pair<Data<T>, std::shared_ptr<const void>>>(
        std::move(view), std::move(owner));
    return Data<T>({held, &held->first.executor()});
}

}  // namespace eckart
