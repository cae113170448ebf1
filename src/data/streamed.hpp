#pragma once

// The executor for data in files. It maps one block at a time, and keeps row state in temporary
// files that it maps alongside.

#include "data/budget.hpp"
#include "data/executor.hpp"
#include "data/file.hpp"

namespace eckart {

/// Consecutive rows that lie end to end in one file.
struct Extent {
    /// The input that holds them, or none for StoredRows::values.
    std::optional<FileStamp> input;
    Index offset = 0;
    Index rows = 0;
};

/// Where streamed rows are.
struct StoredRows {
    Index cols = 0;
    Index stored = 0;
    std::vector<Extent> extents = {};
    /// Temporary files. Only sparse rows have columns and offsets, and they are one extent.
    std::shared_ptr<const File> values = {};
    std::shared_ptr<const File> columns = {};
    std::shared_ptr<const File> offsets = {};
    std::shared_ptr<const File> weights = {};
    /// The files that the rows came from. A pass fails if one has changed.
    std::vector<FileStamp> inputs = {};
    std::function<std::string(Index row, Index column)> locate = {};
};

template <Real T>
Data<T> streamed(StoredRows stored, const Budget& budget);

/// All of some streamed row state as one mapping, whose pages are read as they are used. Null for
/// state that is kept elsewhere.
std::shared_ptr<std::byte> map_rows(const std::shared_ptr<RowBytes>& state);

}  // namespace eckart
