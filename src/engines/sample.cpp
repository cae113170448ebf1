#include "engines/sample.hpp"

#include <numeric>

#include "core/random.hpp"

namespace eckart {
namespace {

template <class V>
void append(std::vector<V>& to, const std::vector<V>& from) {
    to.insert(to.end(), from.begin(), from.end());
}

/// The entries with the least keys, in order.
template <class Entry>
void keep_least(std::vector<Entry>& entries, Index count) {
    const auto end = entries.begin() + std::min(count, std::ssize(entries));
    std::partial_sort(entries.begin(), end, entries.end(),
                      [](const Entry& a, const Entry& b) { return a.first < b.first; });
    entries.erase(end, entries.end());
}

template <Real T>
struct Chosen {
    Index count = 0;
    std::vector<std::pair<double, Vector<T>>> rows;

    void merge(const Chosen& other) {
        append(rows, other.rows);
        keep_least(rows, count);
    }
};

/// Each row rings an exponential clock at the rate of its weight, and the first are chosen.
template <Real T>
struct ChooseRowsPass {
    static constexpr std::string_view name = "choose_rows";
    Index count;
    Seed seed;

    Chosen<T> operator()(const Block<T>& block) const {
        using Clocks = std::vector<std::pair<double, Index>>;
        const auto ring = [&](Range rows) {
            Clocks clocks;
            for (Index i = rows.begin; i < rows.end; ++i) {
                if (block.weight(i) > 0) {
                    const double draw = Random(seed, block.first_row + i).uniform();
                    clocks.emplace_back(-std::log(draw) / block.weight(i), i);
                }
            }
            keep_least(clocks, count);
            return clocks;
        };
        const auto merge = [&](Clocks& all, const Clocks& more) {
            append(all, more);
            keep_least(all, count);
        };
        Chosen<T> chosen{count, {}};
        for (const auto& [time, i] : reduce(block.rows, 8192 + 8 * count, ring, merge)) {
            block.copy_row(i, chosen.rows.emplace_back(time, block.cols).second.data());
        }
        return chosen;
    }
};

/// Rows of a block, each with the weight that its copy is to have.
using Picks = std::vector<std::pair<Index, double>>;

template <Real T>
Drawn<T> copy_rows(const Block<T>& block, const Picks& picks) {
    Drawn<T> drawn;
    if (!block.is_sparse()) {
        drawn.values.reserve(picks.size() * block.cols);
        prefer_huge_pages(drawn.values.data(), sizeof(T) * drawn.values.capacity());
    }
    for (const auto& [i, weight] : picks) {
        drawn.weights.push_back(weight);
        if (!block.is_sparse()) {
            drawn.values.insert(drawn.values.end(), block.dense.row(i),
                                block.dense.row(i) + block.cols);
            continue;
        }
        const SparseView<T>& m = block.sparse;
        drawn.values.insert(drawn.values.end(), m.values + m.offsets[i],
                            m.values + m.offsets[i + 1]);
        drawn.columns.insert(drawn.columns.end(), m.columns + m.offsets[i],
                             m.columns + m.offsets[i + 1]);
        drawn.lengths.push_back(m.offsets[i + 1] - m.offsets[i]);
    }
    return drawn;
}

template <Real T>
struct FetchPass {
    static constexpr std::string_view name = "fetch";
    Range rows;

    Drawn<T> operator()(const Block<T>& block) const {
        Picks picks;
        const Index end = std::min(rows.end - block.first_row, block.rows);
        for (Index i = std::max<Index>(rows.begin - block.first_row, 0); i < end; ++i) {
            picks.emplace_back(i, block.weight(i));
        }
        return copy_rows(block, picks);
    }
};

template <Real T>
std::optional<Source<T>> fetch(Source<T>& x, Range rows) {
    Drawn<T> drawn = x.run(FetchPass<T>{rows});
    if (std::ranges::max(drawn.weights) == 0) {
        return std::nullopt;
    }
    return Source<T>(std::move(drawn).data(x.cols(), x.is_sparse()));
}

}  // namespace

template <Real T>
void Drawn<T>::merge(const Drawn& later) {
    append(values, later.values);
    append(columns, later.columns);
    append(lengths, later.lengths);
    append(weights, later.weights);
}

template <Real T>
Data<T> Drawn<T>::data(Index cols, bool is_sparse) && {
    const Index rows = std::ssize(weights);
    const Eigen::Map<const Vector<double>> row_weights(weights.data(), rows);
    if (!is_sparse) {
        Matrix<T> matrix = allocate<T>(rows, cols);
        std::ranges::copy(std::exchange(values, {}), matrix.data());
        return weighted(dense(std::move(matrix)), row_weights);
    }
    std::vector<std::int64_t> offsets(rows + 1);
    std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
    return weighted(csr(std::move(values), std::move(columns), std::move(offsets), cols),
                    row_weights);
}

template <Real T>
Drawn<T> draw_rows(const Block<T>& block, Seed seed, const std::function<double(Index)>& chance) {
    const auto pick = [&](Range rows) {
        Picks picks;
        for (Index i = rows.begin; i < rows.end; ++i) {
            if (const double p = chance(i); Random(seed, block.first_row + i).uniform() < p) {
                picks.emplace_back(i, block.weight(i) / std::min(p, 1.0));
            }
        }
        return picks;
    };
    const Picks picks = reduce(block.rows, 4096, pick, append<Picks::value_type>);
    return copy_rows(block, picks);
}

template <Real T>
Matrix<T> choose_rows(Source<T>& x, Index count, Seed seed) {
    const Chosen<T> chosen = x.run(ChooseRowsPass<T>{count, seed});
    Matrix<T> rows(std::ssize(chosen.rows), x.cols());
    for (Index i = 0; i < rows.rows(); ++i) {
        rows.row(i) = chosen.rows[i].second.transpose();
    }
    return rows;
}

template <Real T>
std::optional<Source<T>> Batches<T>::take(Index count) {
    const Range rows{next_, next_ + count};
    next_ = rows.end;
    if (x_.whole()) {
        return fetch(x_, rows);
    }
    if (rows.end > held_.end) {
        const Index many = std::min(x_.most_sample_rows() / 2, x_.rows() - rows.begin);
        held_ = {rows.begin, rows.begin + std::max(count, many)};
        fetched_.reset();
        fetched_ = fetch(x_, held_);
    }
    return fetched_ ? fetch(*fetched_, {rows.begin - held_.begin, rows.end - held_.begin})
                    : std::nullopt;
}

#define ECKART_INSTANTIATE(T)                                                                \
    template struct Drawn<T>;                                                                \
    template class Batches<T>;                                                               \
    template Drawn<T> draw_rows(const Block<T>&, Seed, const std::function<double(Index)>&); \
    template Matrix<T> choose_rows(Source<T>&, Index, Seed);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
