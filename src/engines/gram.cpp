#include "engines/gram.hpp"

#include "data/executor.hpp"
#include "kernels/gram.hpp"

namespace eckart {
namespace {

using kernels::Pair;
using kernels::slab_rows;

template <class Word, Real T>
class GramBuilder {
public:
    GramBuilder(const Block<T>& block, const Vector<T>& shift) : block_(block), shift_(shift) {}

    [[nodiscard]] Gram build() const {
        Gram total = block_.cols <= 128 ? by_rows() : by_panels();
        total.products.triangularView<Eigen::StrictlyUpper>() = total.products.transpose();
        return total;
    }

private:
    [[nodiscard]] Gram empty() const {
        return {zeros<double>(block_.cols, block_.cols), Vector<double>::Zero(block_.cols)};
    }

    [[nodiscard]] kernels::Slabs<Word> slabs(const Word* words, Index rows) const {
        return {words, rows, block_.cols};
    }

    void pack(Range rows, Word* slab, double* sums) const {
        std::array<T, slab_rows<Word>> roots;
        kernels::SlabInput<T> input{block_.dense.slice(rows), shift_.data(), nullptr, sums};
        if (block_.weights != nullptr) {
            for (Index i = 0; i < rows.size(); ++i) {
                roots[i] = static_cast<T>(std::sqrt(block_.weights[rows.begin + i]));
            }
            input.root_weights = roots.data();
        }
        if constexpr (std::same_as<Word, Pair>) {
            kernels::pack_slab(input, block_.first_row + rows.begin, slab);
        } else {
            kernels::pack_slab(input, slab);
        }
    }

    /// For few columns: each thread sums its own rows into a matrix of its own.
    [[nodiscard]] Gram by_rows() const {
        const auto over = [&](Range range) {
            Gram part = empty();
            Vector<Word> slab(slabs(nullptr, 0).slab_words());
            for_pieces(range, slab_rows<Word>, [&](Range rows) {
                pack(rows, slab.data(), part.sums.data());
                const auto address = [&](Index row) {
                    return reinterpret_cast<const char*>(block_.dense.row(row));
                };
                kernels::Upcoming next{address(rows.end),
                                       address(std::min(rows.end + slab_rows<Word>, range.end))};
                auto packed = slabs(slab.data(), rows.size());
                packed.upcoming = &next;
                for (Index i = 0; i < packed.panels(); ++i) {
                    for (Index j = 0; j <= i; ++j) {
                        kernels::add_gram_panel(packed, i, j, view(part.products));
                    }
                }
            });
            return part;
        };
        return reduce(block_.rows, 8 * slab_rows<Word>, over, merge_stats);
    }

    /// For many columns: threads pack a batch of slabs together, then share out the one matrix.
    [[nodiscard]] Gram by_panels() const {
        constexpr Index batch = 8;
        const Index panels = slabs(nullptr, 0).panels();
        std::vector<std::pair<Index, Index>> tasks;
        for (Index i = 0; i < panels; ++i) {
            for (Index j = 0; j <= i; ++j) {
                tasks.emplace_back(i, j);
            }
        }
        Gram total = empty();
        Matrix<Word> words = allocate<Word>(batch, slabs(nullptr, 0).slab_words());
        Matrix<double> sums = Matrix<double>::Zero(batch, block_.cols);
        for_pieces({0, block_.rows}, batch * slab_rows<Word>, [&](Range rows) {
            parallel_for(rows.size(), slab_rows<Word>, [&](Range r) {
                const Index slab = r.begin / slab_rows<Word>;
                pack({rows.begin + r.begin, rows.begin + r.end}, &words(slab, 0), &sums(slab, 0));
            });
            parallel_for(std::ssize(tasks), 1, [&](Range task) {
                const auto [i, j] = tasks[task.begin];
                kernels::add_gram_panel(slabs(words.data(), rows.size()), i, j,
                                        view(total.products));
            });
        });
        total.sums = sums.colwise().sum().transpose();
        return total;
    }

    const Block<T>& block_;
    const Vector<T>& shift_;
};

}  // namespace

template <Real T>
Gram gram(const Block<T>& block, const Vector<T>& shift, Index total_rows) {
    if constexpr (std::same_as<T, float>) {
        // 16-bit products run twice as fast. Their error in a correlation is 2e-4 / sqrt(rows),
        // which from here on is that of summing in float. Weights could undo the averaging.
        if (total_rows >= 16384 && block.cols >= 96 && block.weights == nullptr &&
            kernels::has_fast_pairs()) {
            return GramBuilder<Pair, T>(block, shift).build();
        }
    }
    return GramBuilder<T, T>(block, shift).build();
}

#define ECKART_INSTANTIATE(T) template Gram gram(const Block<T>&, const Vector<T>&, Index);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
