#pragma once

#include <algorithm>
#include <eckart/core.hpp>

namespace eckart {

/// Makes a context govern the calling thread's work until the scope ends. Every public function
/// opens one; a scope opened inside another inherits whatever its own context leaves unset.
class Scope {
public:
    explicit Scope(const Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

private:
    Context context_;
    const Context* outer_;
};

/// The number of threads that a parallel loop started here may use.
int thread_count();

/// Throws Interrupted if the scope's context asks for it. Cheap enough for inner loops.
void poll_cancellation();

void report_progress(const Progress& progress);

/// A half-open interval of indices.
struct Range {
    Index begin = 0;
    Index end = 0;

    [[nodiscard]] Index size() const { return end - begin; }
};

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

/// Calls body on consecutive pieces of at most `step` indices, on this thread.
template <class Body>
void for_pieces(Range range, Index step, Body&& body) {
    for (Index begin = range.begin; begin < range.end; begin += step) {
        poll_cancellation();
        body(Range{begin, std::min(begin + step, range.end)});
    }
}

/// Calls body on pieces of [0, count), `grain` indices each, in any order and on any thread. The
/// first exception is rethrown here. A loop inside another runs on its own thread.
void parallel_for(Index count, Index grain, const std::function<void(Range)>& body);

/// The grain at which a piece is worth a thread, for indices that cost about `cost` operations.
constexpr Index grain_for(Index cost, Index multiple = 1) {
    return round_up(ceil_div(Index{1} << 16, std::max<Index>(cost, 1)), multiple);
}

namespace detail {
/// Runs map(piece) in parallel, and merge(piece) in order as each map ends.
void ordered_for(Index pieces, const std::function<void(Index)>& map,
                 const std::function<void(Index)>& merge);
}  // namespace detail

/// Maps pieces of [0, count) and merges the values in order, so that rounding does not depend on
/// the thread count. Pieces are at least `grain` long, and at most one value a thread is alive.
template <class Map, class Merge>
auto reduce(Index count, Index grain, Map&& map, Merge&& merge) {
    constexpr Index most_pieces = 64;
    const Index step = grain * std::max<Index>(1, ceil_div(count, grain * most_pieces));
    if (count <= step) {
        return map(Range{0, count});
    }
    using Value = decltype(map(Range{}));
    std::vector<std::optional<Value>> values(ceil_div(count, step));
    detail::ordered_for(
        std::ssize(values),
        [&](Index piece) {
            values[piece] = map(Range{piece * step, std::min(count, (piece + 1) * step)});
        },
        [&](Index piece) {
            if (piece > 0) {
                merge(*values.front(), *values[piece]);
                values[piece].reset();
            }
        });
    return std::move(*values.front());
}

/// reduce() for values that add up.
template <class Map>
auto sum_over(Index count, Index grain, Map&& map) {
    return reduce(count, grain, map, [](auto& total, const auto& part) { total += part; });
}

}  // namespace eckart
