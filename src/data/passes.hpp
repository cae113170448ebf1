#pragma once

// Every pass by name, so that a worker can run one that it is sent.

#include "data/block.hpp"
#include "data/wire.hpp"

namespace eckart {

template <Real T>
struct PassEntry {
    /// Runs the packed pass on a block, and returns its packed statistics.
    std::string (*run)(wire::Reader pass, const Block<T>& block);
    /// Merges the packed statistics of consecutive runs of rows, in order.
    std::string (*merge)(std::span<const std::string_view> parts);
};

/// @throws Error if no pass has this name.
template <Real T>
const PassEntry<T>& find_pass(std::string_view name);

namespace detail {

/// Returns the name.
template <Real T>
std::string_view add_pass(std::string_view name, PassEntry<T> entry);

/// Naming `name` anywhere enters the pass in the table when the program starts.
template <Real T, class Pass>
struct Entered {
    using Stats = std::invoke_result_t<Pass, const Block<T>&>;

    static std::string run(wire::Reader in, const Block<T>& block) {
        const auto fields = wire::unpacked<wire::FieldValues<const Pass>>(in);
        const Pass pass = std::apply([](const auto&... values) { return Pass{values...}; }, fields);
        if constexpr (std::is_void_v<Stats>) {
            pass(block);
            return {};
        } else {
            return wire::packed(pass(block)).bytes;
        }
    }

    static std::string merge([[maybe_unused]] std::span<const std::string_view> parts) {
        if constexpr (std::is_void_v<Stats>) {
            return {};
        } else {
            auto total = wire::unpacked<Stats>({parts.front()});
            for (const std::string_view part : parts.subspan(1)) {
                total.merge(wire::unpacked<Stats>({part}));
            }
            return wire::packed(total).bytes;
        }
    }

    static inline const std::string_view name = add_pass<T>(Pass::name, {run, merge});
};

}  // namespace detail
}  // namespace eckart
