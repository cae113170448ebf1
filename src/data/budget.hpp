#pragma once

#include <atomic>
#include <eckart/core.hpp>
#include <filesystem>

namespace eckart {

/// How the memory of a streamed fit is shared out.
struct Budget {
    Index bytes = 0;
    /// The row state that stays mapped between passes. Copies share the count.
    std::shared_ptr<std::atomic<Index>> resident = std::make_shared<std::atomic<Index>>(0);

    /// Up to half of this much memory. It is a power of two, so that results seldom depend on what
    /// else is running.
    static Budget within(Index usable);

    /// For one block: its rows, their state, and what a pass makes for each.
    [[nodiscard]] Index for_block() const;
    /// For a sample of the rows, which is held twice while it is drawn.
    [[nodiscard]] Index for_sample() const;
    /// For row state that stays mapped between passes.
    [[nodiscard]] Index for_resident() const;
    /// For the model, and the sums of a pass.
    [[nodiscard]] Index for_model() const;

    /// These throw InvalidInput, naming a budget that would do, if `what` exceeds its share.
    void require_block(double needed, std::string_view what) const;
    void require_model(double needed, std::string_view what) const;
};

/// "500M" or "1.5G", rounded up.
std::string size_text(double bytes);

/// The memory that this process can still take: the least that RAM, its control groups and its
/// resource limits leave. /proc and /sys are looked for in `root`.
Index usable_memory(const std::filesystem::path& root = "/");

}  // namespace eckart
