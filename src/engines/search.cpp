#include "engines/search.hpp"

#include <cstring>
#include <numeric>

#include "kernels/products.hpp"

namespace eckart {
namespace {

using kernels::CodeHeader;

constexpr float far = std::numeric_limits<float>::infinity();
/// Stands in for what is too far for a float, where infinity has another meaning.
constexpr float beyond = 1e37F;
// Bounds are widened by these for their own rounding, and for that of an exact distance.
constexpr float step_up = 1 + 2.4e-7F;
constexpr float step_down = 1 - 2.4e-7F;
constexpr float exact_up = 1 + 2e-5F;
constexpr float exact_down = 1 - 2e-5F;

CodeHeader header_of(const std::int32_t* code) {
    CodeHeader header;
    std::memcpy(static_cast<void*>(&header), code, sizeof header);
    return header;
}

/// The slot that seems nearest to a row.
struct Leader {
    Index slot = 0;
    /// A bound on its squared distance, and about how much greater the next is.
    float upper = 0;
    float gap = 0;
    bool has_rivals = false;
};

float root(float square) { return std::sqrt(std::max(square, 0.0F)); }

}  // namespace

/// Rows in doubt, and one thread's room for searching them.
template <Real T>
struct Search<T>::Batch {
    Findings& findings;
    /// Counted from `base`.
    Index base = 0;
    const std::int32_t* rows = nullptr;
    Index count = 0;
    /// Lower bounds on squared distances by slot, and their least by group: infinite if unscreened.
    Matrix<float> scores = {};
    Matrix<float> least = {};
    Matrix<std::int32_t> codes = {};
    Matrix<std::int32_t> lists = {};
    std::vector<Leader> leaders = {};
    Vector<float> spare_bounds = {};

    [[nodiscard]] Index row(Index r) const { return base + rows[r]; }
    float* bounds(const SearchState& state, Index i) {
        return state.bounds.rows > 0 ? state.bounds.row(i) : spare_bounds.data();
    }
};

template <Real T>
Search<T>::Search(const Block<T>& block, const Matrix<T>& centres, const SearchPlan<T>& plan,
                  const Vector<float>& drift, SearchState state)
    : block_(block),
      plan_(plan),
      state_(state),
      exact_(block, view(centres)),
      groups_(plan.groups()),
      is_fresh_(drift.size() == 0) {
    if (!is_fresh_) {
        prepare_drift(drift);
    }
    const Index k = plan.slots.size();
    const Index d = block.cols;
    if (plan.is_coded()) {
        prepare_codes(centres);
    } else if (plan.screen == Screen::lanes) {
        floats_.resize(k, d + 1);
        for (Index s = 0; s < k; ++s) {
            const auto centre = (centres.row(plan.slots[s]) - plan.origin.transpose()) * plan.unit;
            floats_.row(s).head(d) = -2 * centre.template cast<float>();
            floats_(s, d) = static_cast<float>(centre.squaredNorm());
        }
    } else {
        floats_ = allocate<float>(d, plan.group_size);
        parallel_for(d, 128, [&](Range columns) {
            floats_.middleRows(columns.begin, columns.size()).setZero();
            for (Index s = 0; s < k; ++s) {
                const T* centre = &centres(plan.slots[s], 0);
                for (Index j = columns.begin; j < columns.end; ++j) {
                    floats_(j, s) = static_cast<float>(centre[j] * plan.unit);
                }
            }
        });
        squares_.setConstant(plan.group_size, far);
        for (Index s = 0; s < k; ++s) {
            squares_[s] =
                static_cast<float>(exact_.centre_square(plan.slots[s]) * plan.unit * plan.unit);
        }
    }
}

template <Real T>
void Search<T>::prepare_drift(const Vector<float>& drift) {
    Vector<float> others = drift;
    Index fastest = 0;
    const float most = others.maxCoeff(&fastest);
    others[fastest] = 0;
    drift_.resize(drift.size(), 2);
    drift_.col(0) = drift;
    drift_.col(1).setConstant(most);
    drift_(fastest, 1) = others.maxCoeff();

    group_drift_.setZero(groups_);
    group_of_.setZero(drift.size());
    for (Index s = 0; s < plan_.slots.size(); ++s) {
        const Index group = s / plan_.group_size;
        group_drift_[group] = std::max(group_drift_[group], drift[plan_.slots[s]]);
        group_of_[plan_.slots[s]] = static_cast<std::int32_t>(group);
    }
}

template <Real T>
void Search<T>::prepare_codes(const Matrix<T>& centres) {
    const Index width = plan_.group_size % 32 == 0 ? 32 : 16;
    const Index depth = kernels::code_words(block_.cols, plan_.code());
    const Index slots = groups_ * plan_.group_size;
    const auto raise = static_cast<std::int32_t>(plan_.screen == Screen::quads ? 0x80808080 : 0);
    words_.resize(slots / width * depth, width);
    floats_.setZero(3, slots);
    squares_.setConstant(slots, far);
    parallel_for(slots, grain_for(2 * block_.cols, width), [&](Range range) {
        Matrix<std::int32_t> code = Matrix<std::int32_t>::Zero(1, plan_.code_width());
        for (Index s = range.begin; s < range.end; ++s) {
            if (s < plan_.slots.size()) {
                const Label c = plan_.slots[s];
                kernels::encode(view(centres).slice({c, c + 1}), plan_.frame(), plan_.code(),
                                view(code));
                const CodeHeader header = header_of(code.data());
                floats_.col(s) << header.step, header.norm, header.error;
                squares_[s] = header.norm * header.norm;
            }
            std::int32_t* out = &words_(s / width * depth, s % width);
            for (Index w = 0; w < depth; ++w) {
                out[w * width] = code(0, kernels::header_words + w) ^ raise;
            }
        }
    });
    coded_ = {.code = plan_.code(),
              .width = width,
              .depth = depth,
              .words = words_.data(),
              .steps = &floats_(0, 0),
              .norms = &floats_(1, 0),
              .errors = &floats_(2, 0),
              .squares = squares_.data(),
              .slack = kernels::float_error(depth)};
}

template <Real T>
Index Search<T>::grain() const {
    const Index cost = block_.row_cost() * plan_.slots.size() / (is_fresh_ ? 8 : 64);
    // Groups are screened for many rows at once, so those searches take long runs.
    const Index least = groups_ > 1 ? std::clamp<Index>(block_.rows / 8, 64, 2048) : 64;
    return round_up(std::max(grain_for(cost + 2), least), 64);
}

/// Moves the bounds by the drift, and lists the rows whose label they no longer prove.
template <Real T>
Index Search<T>::loosen_bounds(Range rows, std::int32_t* doubtful) const {
    if (is_fresh_) {
        std::iota(doubtful, doubtful + rows.size(), 0);
        return rows.size();
    }
    const Label* labels = state_.labels.row(rows.begin);
    float* bounds = state_.bounds.row(rows.begin);
    const float* drifts = drift_.data();
    const float* group_drift = group_drift_.data();
    const Index groups = groups_;
    const Index stride = state_.bounds.stride;
    const auto size = static_cast<std::int32_t>(rows.size());
    Index count = 0;
    for (std::int32_t r = 0; r < size; ++r, bounds += stride) {
        const float* drift = drifts + 2 * Index{labels[r]};
        const float upper = bounds[0] = (bounds[0] + drift[0]) * step_up;
        int in_doubt = 0;
        if (groups == 1) {
            bounds[1] = (bounds[1] - drift[1]) * step_down;
            in_doubt = static_cast<int>(!(bounds[1] > upper));
        } else {
            for (Index g = 0; g < groups; ++g) {
                bounds[1 + g] = (bounds[1 + g] - group_drift[g]) * step_down;
                in_doubt |= static_cast<int>(!(bounds[1 + g] > upper));
            }
        }
        doubtful[count] = r;
        count += in_doubt;
    }
    return count;
}

template <Real T>
void Search<T>::run(Range rows, Findings& findings) const {
    constexpr Index run_rows = 4096;
    const Index slots = groups_ * plan_.group_size;
    const Index batch_rows =
        std::min(rows.size(), plan_.is_coded()     ? std::clamp<Index>((1 << 18) / slots, 64, 512)
                              : block_.is_sparse() ? 64
                                                   : run_rows);
    Batch batch{findings};
    batch.spare_bounds.resize(1 + groups_);
    if (plan_.screen == Screen::lanes) {
        batch.scores.resize(2, batch_rows);
        batch.lists.resize(1, batch_rows);
    } else {
        batch.scores.resize(batch_rows, slots);
        batch.least.resize(batch_rows, groups_);
        batch.leaders.resize(batch_rows);
        batch.lists.resize(groups_, batch_rows);
        batch.codes.resize(plan_.is_coded() && state_.codes.rows == 0 ? batch_rows : 0,
                           plan_.code_width());
    }
    std::array<std::int32_t, run_rows> doubtful;
    for_pieces(rows, run_rows, [&](Range run) {
        batch.base = run.begin;
        const Index count = loosen_bounds(run, doubtful.data());
        const Index even = ceil_div(count, std::max<Index>(1, ceil_div(count, batch_rows)));
        for_pieces({0, count}, even, [&](Range some) {
            batch.rows = &doubtful[some.begin];
            batch.count = some.size();
            if (plan_.is_coded()) {
                search_codes(batch);
            } else if (plan_.screen == Screen::lanes) {
                search_lanes(batch);
            } else {
                search_sparse(batch);
            }
        });
    });
}

template <Real T>
void Search<T>::settle(Batch& batch, Index i, Label label, float gap) const {
    if (Label& current = state_.labels(i, 0); current != label) {
        batch.findings.moves.push_back({i, std::exchange(current, label), label});
    }
    if (batch.findings.gaps.size() > 0) {
        batch.findings.gaps[label] += block_.weight(i) * std::clamp(gap, 0.0F, 1e30F);
    }
}

/// Sets `exact` to the squared distance, and returns it in the screen's units.
template <Real T>
float Search<T>::measure(Batch& batch, Index i, Label centre, double& exact) const {
    ++batch.findings.measured;
    exact = exact_(i, centre);
    return static_cast<float>(std::min(exact * plan_.unit * plan_.unit, double{beyond}));
}

/// For a row that no screen can place.
template <Real T>
void Search<T>::search_exactly(Batch& batch, Index i) const {
    std::pair<double, Label> best(std::numeric_limits<double>::infinity(), plan_.slots[0]);
    float least = far;
    float second = far;
    for (const Label centre : plan_.slots) {
        double exact = 0;
        const float square = measure(batch, i, centre, exact);
        best = std::min(best, {exact, centre});
        second = std::min(second, std::max(least, square));
        least = std::min(least, square);
    }
    batch.findings.finite = batch.findings.finite && std::isfinite(best.first);
    float* bounds = batch.bounds(state_, i);
    bounds[0] = root(least * exact_up + kernels::underflow);
    std::fill_n(bounds + 1, groups_, root(second * exact_down));
    settle(batch, i, best.second, second - least);
}

template <Real T>
void Search<T>::search_lanes(Batch& batch) const {
    const kernels::LaneBounds found{batch.lists.data(), &batch.scores(0, 0), &batch.scores(1, 0)};
    kernels::screen_lanes(block_.dense.slice({batch.base, block_.rows}), batch.rows, batch.count,
                          plan_.frame(), view(floats_), found);
    for (Index r = 0; r < batch.count; ++r) {
        const Index i = batch.row(r);
        const float upper = found.upper[r];
        const float lower = found.lower[r];
        if (upper < lower) {
            float* bounds = batch.bounds(state_, i);
            bounds[0] = upper;
            bounds[1] = lower;
            settle(batch, i, plan_.slots[found.best[r]], lower * lower - upper * upper);
        } else {
            search_exactly(batch, i);
        }
    }
}

/// Finds the slot that seems nearest to row r of a batch, and takes it out of its group's least.
/// margin(slot) is half of what a score may fall short by.
template <Real T>
template <class Margin>
void Search<T>::find_leader(Batch& batch, Index r, Margin&& margin) const {
    float* least = &batch.least(r, 0);
    const Index group = std::min_element(least, least + groups_) - least;
    const Index first = group * plan_.group_size;
    const kernels::TwoLeast two = kernels::two_least(&batch.scores(r, first), plan_.group_size);
    least[group] = std::min(two.second, beyond);
    const float runner_up = *std::min_element(least, least + groups_);
    const Index slot = first + two.place;
    const float upper = (two.least + 2 * margin(slot)) * exact_up + kernels::underflow;
    batch.leaders[r] = {slot, upper, runner_up - two.least, runner_up <= upper};
}

/// Measures the leader, and every rival whose score is below the best distance so far.
template <Real T>
void Search<T>::measure_rivals(Batch& batch, Index r) const {
    const Index i = batch.row(r);
    const Index size = plan_.group_size;
    float* scores = &batch.scores(r, 0);
    float* least = &batch.least(r, 0);
    Leader& leader = batch.leaders[r];
    std::pair<double, Label> best(0, plan_.slots[leader.slot]);
    float square = measure(batch, i, best.second, best.first);
    scores[leader.slot] = far;
    leader.upper = square * exact_up + kernels::underflow;
    for (Index g = 0; g < groups_; ++g) {
        if (least[g] > leader.upper) {
            continue;
        }
        for (Index s = g * size; s < (g + 1) * size; ++s) {
            if (scores[s] > leader.upper) {
                continue;
            }
            std::pair<double, Label> rival(0, plan_.slots[s]);
            float loser_square = measure(batch, i, rival.second, rival.first);
            Index loser = s;
            if (rival < best) {
                best = rival;
                scores[s] = far;
                std::swap(loser, leader.slot);
                std::swap(loser_square, square);
                leader.upper = square * exact_up + kernels::underflow;
            }

            scores[loser] = loser_square * exact_down;
            least[loser / size] = std::min(least[loser / size], scores[loser]);
        }
        least[g] = std::min(kernels::two_least(scores + g * size, size).least, beyond);
    }
}

/// Settles the rows of a batch whose leaders are found.
template <Real T>
void Search<T>::resolve(Batch& batch) const {
    Index ahead = 0;
    for (Index r = 0; r < batch.count; ++r) {
        const Index i = batch.row(r);
        const Leader& leader = batch.leaders[r];
        if (!(leader.upper < beyond) || leader.slot >= plan_.slots.size()) {
            search_exactly(batch, i);
            continue;
        }
        if (leader.has_rivals) {
            // Rows to be measured lie scattered in memory, so the next is fetched meanwhile.
            ahead = std::max(ahead, r + 1);
            while (ahead < batch.count && !batch.leaders[ahead].has_rivals) {
                ++ahead;
            }
            if (ahead < batch.count) {
                block_.prefetch(batch.row(ahead));
            }
            measure_rivals(batch, r);
        }
        float* bounds = batch.bounds(state_, i);
        const float* least = &batch.least(r, 0);
        bounds[0] = root(leader.upper);
        for (Index g = 0; g < groups_; ++g) {
            bounds[1 + g] = least[g] < far ? root(least[g]) : bounds[1 + g];
        }
        settle(batch, i, plan_.slots[leader.slot], leader.gap);
    }
}

template <Real T>
void Search<T>::search_codes(Batch& batch) const {
    std::vector<const std::int32_t*> codes(batch.count);
    for (Index r = 0; r < batch.count; ++r) {
        const Index i = batch.row(r);
        if (state_.codes.rows == 0) {
            block_.prefetch(batch.row(std::min(r + 1, batch.count - 1)));
            kernels::encode(block_.dense.slice({i, i + 1}), plan_.frame(), plan_.code(),
                            view(batch.codes).slice({r, r + 1}));
        }
        codes[r] = state_.codes.rows == 0 ? &batch.codes(r, 0) : state_.codes.row(i);
    }
    batch.least.topRows(batch.count).setConstant(far);
    std::vector<Index> listed(groups_);
    const auto screen = [&](Index g, const std::int32_t* rows, Index count) {
        const Range slots{g * plan_.group_size, (g + 1) * plan_.group_size};
        kernels::screen_codes(codes.data(), rows, count, coded_, slots, view(batch.scores),
                              &batch.least(0, g), groups_);
        batch.findings.screened += count * slots.size();
    };
    const auto screen_lists = [&] {
        for (Index g = 0; g < groups_; ++g) {
            screen(g, &batch.lists(g, 0), std::exchange(listed[g], 0));
        }
    };

    if (is_fresh_ || groups_ == 1) {
        std::iota(batch.lists.data(), batch.lists.data() + batch.count, 0);
        for (Index g = 0; g < groups_; ++g) {
            screen(g, batch.lists.data(), batch.count);
        }
    } else {
        // The row's own group goes first, to tighten the bound that the others have to beat.
        for (std::int32_t r = 0; r < batch.count; ++r) {
            const Index own = group_of_[state_.labels(batch.row(r), 0)];
            batch.lists(own, listed[own]++) = r;
        }
        screen_lists();
        for (std::int32_t r = 0; r < batch.count; ++r) {
            const Index own = group_of_[state_.labels(batch.row(r), 0)];
            const Index begin = own * plan_.group_size;
            const auto best = kernels::two_least(&batch.scores(r, begin), plan_.group_size);
            const float margin = coded_.margin(header_of(codes[r]), begin + best.place);
            const float* bounds = state_.bounds.row(batch.row(r));
            const float upper = std::min(
                bounds[0], root((best.least + 2 * margin) * exact_up + kernels::underflow));
            for (Index g = 0; g < groups_; ++g) {
                batch.lists(g, listed[g]) = r;
                listed[g] += static_cast<Index>(g != own && !(bounds[1 + g] > upper));
            }
        }
        screen_lists();
    }
    for (Index r = 0; r < batch.count; ++r) {
        const CodeHeader header = header_of(codes[r]);
        find_leader(batch, r, [&](Index slot) { return coded_.margin(header, slot); });
    }
    resolve(batch);
}

template <Real T>
void Search<T>::search_sparse(Batch& batch) const {
    // Neighbouring rows go to the kernel together, which then fetches ahead across them.
    for (Index r = 0, end = 1; r < batch.count; r = end++) {
        while (end < batch.count && batch.rows[end] == batch.rows[end - 1] + 1) {
            ++end;
        }
        kernels::multiply_in_float(block_.sparse.slice({batch.row(r), batch.row(end - 1) + 1}),
                                   plan_.unit, view(floats_), view(batch.scores).slice({r, end}));
    }
    for (Index r = 0; r < batch.count; ++r) {
        const Index begin = block_.sparse.offsets[batch.row(r)];
        const Index count = block_.sparse.offsets[batch.row(r) + 1] - begin;
        const auto square =
            static_cast<float>(block_.square(batch.row(r)) * plan_.unit * plan_.unit);
        const float slack = kernels::float_error(count);
        batch.scores.row(r) =
            (1 - slack) * (squares_.transpose().array() + square) - 2 * batch.scores.row(r).array();
        find_leader(batch, r, [&](Index slot) { return slack * (square + squares_[slot]); });
    }
    resolve(batch);
}

template class Search<float>;
template class Search<double>;

}  // namespace eckart
