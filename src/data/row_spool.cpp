#include "data/row_spool.hpp"

namespace eckart {

template <Real T>
RowSpool<T>::RowSpool(bool keeps_weights) : keeps_weights_(keeps_weights) {}

template <Real T>
void RowSpool<T>::append(const Data<T>& rows) {
    for_blocks(rows, [this](const Block<T>& block) { append_block(block); });
}

template <Real T>
void RowSpool<T>::append_block(const Block<T>& block) {
    auto& [values, columns, offsets, weights] = *spools_;
    if (stored_.extents.empty() || stored_.extents.back().input) {
        stored_.extents.push_back({std::nullopt, values.size(), 0});
    }
    if (block.is_sparse()) {
        const SparseView<T>& m = block.sparse;
        values.append(m.values + m.offsets[0], m.stored());
        columns.append(m.columns + m.offsets[0], m.stored());
        for (Index i = offsets.size() == 0 ? 0 : 1; i <= m.rows; ++i) {
            const std::int64_t offset = stored_.stored + m.offsets[i] - m.offsets[0];
            offsets.append(&offset, 1);
        }
    } else {
        const Index run = block.dense.stride == block.cols ? block.rows : 1;
        for (Index i = 0; i < block.rows; i += run) {
            values.append(block.dense.row(i), run * block.cols);
        }
    }
    if (keeps_weights_) {
        weights.append(block.all_weights().data(), block.rows);
    }
    stored_.extents.back().rows += block.rows;
    stored_.stored += block.stored();
    stored_.cols = std::max(stored_.cols, block.cols);
}

template <Real T>
void RowSpool<T>::refer(const Extent& extent, Index cols) {
    stored_.extents.push_back(extent);
    stored_.stored += extent.rows * cols;
    stored_.cols = cols;
}

template <Real T>
void RowSpool<T>::spill(const Budget& budget) {
    budget_ = budget;
    for (Spool* spool :
         {&spools_->values, &spools_->columns, &spools_->offsets, &spools_->weights}) {
        spool->spill();
    }
}

template <Real T>
void RowSpool<T>::renumber_columns(std::int32_t shift, Index cols) {
    stored_.cols = cols;
    Spool& columns = spools_->columns;
    for_pieces({0, shift == 0 ? 0 : stored_.stored}, huge_page_bytes / 4, [&](Range some) {
        auto piece = columns.items<std::int32_t>(some.begin, some.size());
        std::ranges::for_each(piece, [shift](std::int32_t& column) { column -= shift; });
        if (columns.is_spilled()) {
            columns.file()->write(4 * some.begin, 4 * some.size(), piece.data());
        } else {
            std::ranges::copy(piece, columns.held<std::int32_t>() + some.begin);
        }
    });
}

template <Real T>
void RowSpool<T>::set_origin(std::vector<FileStamp> inputs,
                             std::function<std::string(Index, Index)> locate) {
    stored_.inputs = std::move(inputs);
    stored_.locate = std::move(locate);
}

template <Real T>
Data<T> RowSpool<T>::finish() {
    auto& [values, columns, offsets, weights] = *spools_;
    const bool is_sparse = offsets.size() > 0;
    if (budget_) {
        stored_.values = values.size() > 0 || is_sparse ? values.file() : nullptr;
        stored_.columns = is_sparse ? columns.file() : nullptr;
        stored_.offsets = is_sparse ? offsets.file() : nullptr;
        stored_.weights = keeps_weights_ ? weights.file() : nullptr;
        return streamed<T>(std::move(stored_), *budget_);
    }
    const Index rows = stored_.extents.front().rows;
    const Data<T> x = owning(
        is_sparse
            ? checked_csr<T>({values.template held<T>(), columns.template held<std::int32_t>(),
                              offsets.template held<std::int64_t>(), rows, stored_.cols})
            : dense(values.template held<T>(), rows, stored_.cols),
        spools_);
    return keeps_weights_ ? weighted_by(x, dense(weights.template held<double>(), rows, 1)) : x;
}

template class RowSpool<float>;
template class RowSpool<double>;

}  // namespace eckart
