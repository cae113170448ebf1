#include "engines/nearest.hpp"

#include <numeric>
#include <span>

#include "engines/checks.hpp"

namespace eckart {
namespace {

template <Real T>
SearchPlan<T> plan_about(const Source<T>& x, const Vector<double>& middle, double variance) {
    SearchPlan<T> plan;
    plan.origin = x.is_sparse() ? Vector<T>::Zero(x.cols()).eval() : middle.cast<T>().eval();
    const double size = variance + (x.is_sparse() ? 1 : 1e-30) * middle.squaredNorm();
    plan.unit = static_cast<T>(
        size > 0 ? std::min(1 / std::sqrt(size), std::sqrt(double{std::numeric_limits<T>::max()}))
                 : 1);
    return plan;
}

/// Orders slots so that each run of `size` holds centres near one another: halves them across the
/// line between two far ones, again and again.
template <Real T>
void gather_groups(const Matrix<T>& centres, std::span<Label> slots, Index size) {
    if (std::ssize(slots) <= size) {
        return;
    }
    std::vector<std::pair<T, Label>> keys(slots.size());
    const auto add_distances = [&](const T* from, T sign) {
        for (std::size_t s = 0; s < slots.size(); ++s) {
            keys[s].first +=
                sign * kernels::squared_distance(&centres(slots[s], 0), from, centres.cols());
            keys[s].second = slots[s];
        }
    };
    const auto mean_of = [&](auto begin, auto end) {
        Vector<T> mean = Vector<T>::Zero(centres.cols());
        for (auto key = begin; key != end; ++key) {
            mean += centres.row(key->second).transpose();
        }
        return (mean / static_cast<T>(end - begin)).eval();
    };
    const Index half = ceil_div(std::ssize(slots), 2 * size) * size;
    add_distances(&centres(slots[0], 0), 1);
    for (int round = 0; round < 3; ++round) {
        std::nth_element(keys.begin(), keys.begin() + half, keys.end());
        const Vector<T> near = mean_of(keys.begin(), keys.begin() + half);
        const Vector<T> far = mean_of(keys.begin() + half, keys.end());
        std::ranges::fill(keys, std::pair<T, Label>());
        add_distances(near.data(), 1);
        add_distances(far.data(), -1);
    }
    std::ranges::sort(keys);
    std::ranges::transform(keys, slots.begin(), [](const auto& key) { return key.second; });
    gather_groups(centres, slots.first(half), size);
    gather_groups(centres, slots.subspan(half), size);
}

/// Chooses the screen and the groups for these centres.
template <Real T>
void lay_out(SearchPlan<T>& plan, const Source<T>& x, const std::vector<Label>& live,
             bool allow_quads) {
    const Index k = std::ssize(live);
    const Index d = x.cols();
    plan.slots = Eigen::Map<const Vector<Label>>(live.data(), k);
    plan.group_size = round_up(k, 16);
    if (x.is_sparse()) {
        plan.screen = Screen::sparse;
    } else if (d <= kernels::most_lane_cols && (d <= 24 || d * k <= 4096)) {
        plan.screen = Screen::lanes;
    } else {
        // Bytes halve the screen's cost but leave more to measure, which pays with many centres.
        const bool quads =
            allow_quads && k >= 192 && d >= 96 && d <= 32768 && kernels::has_fast_quads();
        plan.screen = quads ? Screen::quads : Screen::pairs;
        // A group is worth its bound if screening it costs more than keeping the bound, and the
        // bounds take at most a quarter of the rows' memory.
        const Index least =
            std::max({ceil_div(8192, d), ceil_div(4 * k, d), Index{quads ? 32 : 16}});
        plan.group_size = std::min(plan.group_size, round_up(least, least > 16 ? 32 : 16));
    }
}

/// Whether coded rows are worth keeping. On disk only a sample's are: it takes many steps and stays
/// in the page cache, whereas all rows are quicker coded anew (benchmarks/streamed.py).
template <Real T>
bool keeps_codes(Source<T>& x) {
    const auto bytes = static_cast<double>(x.stored() * sizeof(T));
    return x.whole() || (x.executor().keep_sample() && bytes < 3 * x.executor().model_bytes);
}

template <Real T>
struct EncodePass {
    static constexpr std::string_view name = "encode";
    const SearchPlan<T>& plan;
    Rows<std::int32_t> codes;

    void operator()(const Block<T>& block) const {
        const View<std::int32_t> out = block.part(codes);
        parallel_for(block.rows, grain_for(block.cols), [&](Range rows) {
            kernels::encode(block.dense.slice(rows), plan.frame(), plan.code(), out.slice(rows));
        });
    }
};

/// Enters the moves that concern some centres in a tally.
template <Real T>
void enter(const Block<T>& block, const std::vector<Move>& moves, const Vector<T>& origin,
           Range centres, Tally& tally) {
    const auto concerns = [&](Label c) { return c >= centres.begin && c < centres.end; };
    const auto add = [&](Index i, Label centre, Index sign) {
        if (!concerns(centre) || block.weight(i) == 0) {
            return;
        }
        tally.traffic[centre] += block.weight(i);
        const double weight = static_cast<double>(sign) * block.weight(i);
        tally.weights[centre] += weight;
        tally.counts[centre] += sign;
        add_row(block, i, origin, weight, &tally.sums(centre, 0));
    };

    const auto is_wanted = [&](const Move& move) {
        return concerns(move.from) || concerns(move.to);
    };
    for (auto next = std::ranges::find_if(moves, is_wanted); next != moves.end();) {
        const Move move = *next;
        next = std::find_if(next + 1, moves.end(), is_wanted);
        block.prefetch(next != moves.end() ? next->row : move.row);
        add(move.row, move.from, -1);
        add(move.row, move.to, 1);
    }
}

template <Real T>
struct AssignPass {
    static constexpr std::string_view name = "assign";
    const Matrix<T>& centres;
    const SearchPlan<T>& plan;
    const Vector<float>& drift;
    bool has_labels;
    bool with_gaps;
    Rows<Label> labels;
    Rows<float> bounds;
    Rows<std::int32_t> codes;

    struct Piece {
        Tally tally;
        std::vector<Move> moves;

        void merge(const Piece& other) {
            tally.merge(other.tally);
            moves.insert(moves.end(), other.moves.begin(), other.moves.end());
        }
    };

    Tally operator()(const Block<T>& block) const {
        const Index k = centres.rows();
        const SearchState state{block.part(labels), block.part(bounds), block.part(codes)};
        const Search<T> search(block, centres, plan, drift, state);
        // Small sums are kept by each piece of rows. Large ones are shared out by centre, after.
        const bool is_small = centres.size() <= (1 << 14);
        const auto over = [&](Range rows) {
            Piece piece{Tally::empty(k, is_small ? block.cols : 0), {}};
            Findings found{.moves = {}, .gaps = Vector<double>::Zero(with_gaps ? k : 0)};
            for_pieces(rows, is_small ? 4096 : rows.size(), [&](Range some) {
                if (!has_labels) {
                    state.labels.slice(some).eigen().setConstant(-1);
                }
                search.run(some, found);
                piece.tally.moved += std::ranges::count_if(
                    found.moves, [&](const Move& move) { return block.weight(move.row) > 0; });
                if (is_small) {
                    enter(block, found.moves, plan.origin, {0, k}, piece.tally);
                    found.moves.clear();
                }
            });
            piece.moves = std::move(found.moves);
            piece.tally.gaps = found.gaps / plan.unit / plan.unit;
            piece.tally.screened = found.screened;
            piece.tally.measured = found.measured;
            piece.tally.finite = found.finite;
            return piece;
        };
        Piece all = reduce(block.rows, search.grain(), over, merge_stats);
        if (!is_small) {
            all.tally.sums = zeros<double>(k, block.cols);
            parallel_for(k, ceil_div(k, thread_count()), [&](Range some) {
                enter(block, all.moves, plan.origin, some, all.tally);
            });
        }
        return std::move(all.tally);
    }
};

template <Real T>
struct LabelPass {
    static constexpr std::string_view name = "label";
    const Matrix<T>& centres;
    const SearchPlan<T>& plan;
    Rows<Label> labels;

    Finite operator()(const Block<T>& block) const {
        const View<Label> out = block.part(labels);
        const Search<T> search(block, centres, plan, {}, {out, {}, {}});
        const auto over = [&](Range range) {
            Findings found;
            for_pieces(range, 4096, [&](Range rows) {
                out.slice(rows).eigen().setZero();
                search.run(rows, found);
                found.moves.clear();
            });
            return Finite{found.finite};
        };
        return reduce(block.rows, search.grain(), over, merge_stats);
    }
};

}  // namespace

Tally Tally::empty(Index centres, Index cols) {
    return {zeros<double>(centres, cols),
            Vector<double>::Zero(centres),
            Vector<Index>::Zero(centres),
            Vector<double>::Zero(centres),
            {}};
}

void Tally::merge(const Tally& other) {
    for (Index c = 0; c < traffic.size(); ++c) {
        if (other.traffic[c] > 0) {
            sums.row(c) += other.sums.row(c);
        }
    }
    traffic += other.traffic;
    weights += other.weights;
    counts += other.counts;
    gaps += other.gaps;
    moved += other.moved;
    screened += other.screened;
    measured += other.measured;
    finite = finite && other.finite;
}

template <Real T>
Nearest<T>::Nearest(Source<T>& x, const Vector<double>& middle, double variance)
    : x_(x), plan_(plan_about(x, middle, variance)), labels_(x.template make_rows<Label>(1)) {}

template <Real T>
Tally Nearest<T>::assign(const Matrix<T>& centres, const std::vector<Label>& live,
                         const Vector<double>& drift, bool with_gaps) {
    const bool must_recode = quads_failed_ && plan_.screen == Screen::quads;
    const bool is_fresh = drift.size() == 0 || !has_labels_ || with_gaps || must_recode;
    if (is_fresh) {
        const Screen before = plan_.screen;
        lay_out(plan_, x_, live, !quads_failed_ && before != Screen::pairs);
        if (plan_.is_coded()) {
            gather_groups(centres, {plan_.slots.data(), live.size()}, plan_.group_size);
        }
        if (bounds_.cols() < 1 + plan_.groups()) {
            bounds_ = x_.template make_rows<float>(1 + plan_.groups());
        }
        if (plan_.screen != before && plan_.is_coded() && keeps_codes(x_)) {
            codes_ = {};
            codes_ = x_.template make_rows<std::int32_t>(plan_.code_width());
            x_.run(EncodePass<T>{plan_, codes_});
        }
    }
    const Vector<float> padded_drift =
        (drift.head(is_fresh ? 0 : drift.size()) * (plan_.unit * (1 + 1e-5)))
            .template cast<float>();
    Tally tally =
        x_.run(AssignPass<T>{centres, plan_, padded_drift, std::exchange(has_labels_, true),
                             with_gaps, labels_, bounds_, codes_});
    // Measuring one distance costs as much as screening some dozens.
    quads_failed_ = quads_failed_ || (is_fresh && 24 * tally.measured > tally.screened);
    return tally;
}

template <Real T>
Rows<Label> nearest_centres(Source<T>& x, const Matrix<T>& centres) {
    Rows<Label> labels = x.template make_rows<Label>(1);
    if (const auto block = x.whole(); block && x.rows() <= 4 * few_rows) {
        const ExactDistances<T> exact(*block, view(centres));
        for (Index i = 0; i < x.rows(); ++i) {
            const Vector<double> squares =
                Vector<double>::NullaryExpr(centres.rows(), [&](Index c) { return exact(i, c); });
            if (!std::isfinite(squares.minCoeff(&block->part(labels)(i, 0)))) {
                refuse_result(x);
            }
        }
        return labels;
    }
    Vector<double> middle = Vector<double>::Zero(centres.cols());
    for (Index c = 0; c < centres.rows(); ++c) {
        middle += centres.row(c).transpose().template cast<double>();
    }
    middle /= static_cast<double>(centres.rows());
    const double scatter =
        (centres.template cast<double>().rowwise() - middle.transpose()).squaredNorm();
    SearchPlan<T> plan = plan_about(x, middle, scatter / static_cast<double>(centres.rows()));
    std::vector<Label> all(centres.rows());
    std::iota(all.begin(), all.end(), 0);
    lay_out(plan, x, all, false);
    plan.group_size = round_up(centres.rows(), centres.rows() > 48 && plan.is_coded() ? 32 : 16);
    if (!x.run(LabelPass<T>{centres, plan, labels}).value) {
        refuse_result(x);
    }
    return labels;
}

#define ECKART_INSTANTIATE(T)  \
    template class Nearest<T>; \
    template Rows<Label> nearest_centres(Source<T>&, const Matrix<T>&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
