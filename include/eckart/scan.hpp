#pragma once

#include <eckart/table.hpp>

namespace eckart {

/// An amount of memory: a number of bytes, or text such as "500M" or "1.5G".
struct MemorySize {
    /// @throws InvalidOption unless it is positive.
    template <std::integral I>
    MemorySize(I count) : MemorySize(std::to_string(count)) {}
    MemorySize(const char* text) : MemorySize(std::string(text)) {}
    /// K, M, G and T are powers of 1024, as are KiB and so on; KB and so on are powers of 1000.
    MemorySize(const std::string& text);

    Index bytes;
};

struct ScanOptions {
    /// What a fit may hold. Unset means up to half of what the process can still take.
    std::optional<MemorySize> memory = {};
    ReadOptions reading = {};
};

/// Opens files as one table that stays on disk. Fits and transforms then read it block by block,
/// with their results for each row in temporary files.
///
///     auto table = scan("big.npy", {.memory = "500M"});
///     auto kmeans = fit(table.as<float>(), KMeansOptions{.n_clusters = 100});
///
/// It reads what read_table() does, apart from .npz. A .npy file of float32 or float64 rows is used
/// where it is; anything else is parsed now, once, into a temporary file.
///
/// @throws InvalidInput naming the file, the place and the cause.
Table scan(const Paths& paths, const ScanOptions& options = {}, const Context& context = {});

}  // namespace eckart
