#include "data/local.hpp"

#include "data/validation.hpp"

namespace eckart {

template <Real T>
Data<T> weighted_by(const Data<T>& x, const Data<double>& column) {
    check_weight_count(column.rows(), x.rows());
    bool is_any_positive = false;
    for_blocks(column, [&](const Block<double>& block) {
        is_any_positive |=
            check_weight_values({block.dense.data, block.dense.data + block.rows}, block.first_row);
    });
    check_any_weight(is_any_positive);
    if (auto kept = x.executor().with_weights(column)) {
        return *std::move(kept);
    }
    Vector<double> weights(x.rows());
    for_blocks(column, [&](const Block<double>& block) {
        weights.segment(block.first_row, block.rows) = block.dense.eigen();
    });
    return weighted(x, std::move(weights));
}

template Data<float> weighted_by(const Data<float>&, const Data<double>&);
template Data<double> weighted_by(const Data<double>&, const Data<double>&);

}  // namespace eckart
