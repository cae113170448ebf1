#include "data/budget.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <bit>
#include <cmath>
#include <fstream>
#include <sstream>

#include "core/parallel.hpp"

namespace eckart {
namespace {

namespace fs = std::filesystem;

constexpr Index mebibyte = Index{1} << 20;
/// Below this a block's fixed costs show, so a small budget goes whole to the block.
constexpr Index small_block = 24 * mebibyte;
/// Beyond this a block gains nothing, and the wait for the first to be read grows.
constexpr Index large_block = 256 * mebibyte;
/// The part of the 100 MB above the budget that is the model's.
constexpr Index free_model = 48 * mebibyte;

[[noreturn]] void refuse(Index budget, double enough, std::string_view what) {
    throw InvalidInput(
        fmt::format("a memory budget of {} is too small for {}; at least {} is needed",
                    size_text(static_cast<double>(budget)), what, size_text(enough)));
}

/// The number after `key` on a line of a file, or with no key the number that the file is.
std::optional<Index> number_in(const fs::path& path, std::string_view key = {}) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (Index number = 0;
            line.starts_with(key) && std::istringstream(line.substr(key.size())) >> number) {
            return number;
        }
    }
    return std::nullopt;
}

/// What the limits of a control group and of those above it leave. The page cache gives way.
Index room_in_groups(const fs::path& top, fs::path group, const char* limit_file,
                     std::string_view usage_key) {
    Index room = std::numeric_limits<Index>::max();
    for (;; group = group.parent_path()) {
        if (const auto limit = number_in(top / group / limit_file)) {
            room = std::min(room,
                            *limit - number_in(top / group / "memory.stat", usage_key).value_or(0));
        }
        if (group.empty()) {
            return room;
        }
    }
}

}  // namespace

Budget Budget::within(Index usable) {
    return {static_cast<Index>(std::bit_floor(static_cast<std::size_t>(usable / 2)))};
}

Index Budget::for_block() const {
    return std::clamp(bytes / 3, std::min(bytes, small_block), large_block);
}

Index Budget::for_sample() const { return std::max(bytes / 6, 8 * mebibyte); }

Index Budget::for_resident() const { return bytes / 8 + 24 * mebibyte; }

Index Budget::for_model() const { return bytes / 2 + free_model; }

void Budget::require_block(double needed, std::string_view what) const {
    if (needed > static_cast<double>(std::max(for_block(), bytes / 3))) {
        refuse(bytes, needed > small_block ? 3 * needed : needed, what);
    }
}

void Budget::require_model(double needed, std::string_view what) const {
    if (needed > static_cast<double>(for_model())) {
        refuse(bytes, 2 * (needed - free_model), what);
    }
}

std::string size_text(double bytes) {
    std::string_view units = "KMGT";
    for (bytes /= 1024; bytes >= 1024 && units.size() > 1; bytes /= 1024) {
        units.remove_prefix(1);
    }
    return fmt::format("{}{}", bytes < 10 ? std::ceil(10 * bytes) / 10 : std::ceil(bytes),
                       units.front());
}

Index usable_memory(const fs::path& root) {
    constexpr Index kibibyte = 1024;
    Index room = kibibyte * number_in(root / "proc/meminfo", "MemAvailable:").value_or(1L << 40);

    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const fs::path group = line.substr(line.find(":/") + 2);
        const fs::path top = root / "sys/fs/cgroup";
        if (line.starts_with("0::")) {
            room = std::min({room, room_in_groups(top, group, "memory.max", "anon "),
                             room_in_groups(top, group, "memory.high", "anon ")});
        } else if (line.find(":memory:") != std::string::npos) {
            room = std::min(
                room, room_in_groups(top / "memory", group, "memory.limit_in_bytes", "total_rss "));
        }
    }

    for (const auto& [resource, key] :
         {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
        if (rlimit limit = {};
            ::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
            // These limits count what is reserved and never used: each thread's stack and heap,
            // and a buffer of the BLAS.
            const Index reserved = (72 * thread_count() + 128) * mebibyte;
            const Index left = static_cast<Index>(limit.rlim_cur) -
                               kibibyte * number_in(root / "proc/self/status", key).value_or(0);
            room = std::min(room, std::max(left - reserved, left / 8));
        }
    }
    return std::max(room, mebibyte);
}

}  // namespace eckart
