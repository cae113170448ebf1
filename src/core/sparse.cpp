#include "core/sparse.hpp"

namespace eckart {
namespace {

template <class V>
void resize_large(std::vector<V>& values, Index size) {
    values.reserve(size);
    prefer_huge_pages(values.data(), sizeof(V) * size);
    values.resize(size);
}

}  // namespace

template <Real T>
SparseMatrix<T> transposed(SparseView<T> m) {
    // Each band of rows counts its entries per column, and then owns that stretch of the column.
    const Index bands = std::clamp<Index>(m.stored() / (8 * m.cols + 65536), 1, thread_count());
    const Index band_rows = std::max<Index>(1, ceil_div(m.rows, bands));
    Matrix<std::int64_t> next = zeros<std::int64_t>(bands, m.cols);
    parallel_for(m.rows, band_rows, [&](Range band) {
        std::int64_t* counts = &next(band.begin / band_rows, 0);
        for (Index e = m.offsets[band.begin]; e < m.offsets[band.end]; ++e) {
            ++counts[m.columns[e]];
        }
    });

    SparseMatrix<T> result;
    result.cols = m.rows;
    result.offsets.resize(m.cols + 1);
    std::int64_t position = 0;
    for (Index j = 0; j < m.cols; ++j) {
        for (Index band = 0; band < bands; ++band) {
            position += std::exchange(next(band, j), position);
        }
        result.offsets[j + 1] = position;
    }
    resize_large(result.values, position);
    resize_large(result.columns, position);
    parallel_for(m.rows, band_rows, [&](Range band) {
        std::int64_t* places = &next(band.begin / band_rows, 0);
        for_pieces(band, 4096, [&](Range rows) {
            for (Index i = rows.begin; i < rows.end; ++i) {
                for (Index e = m.offsets[i]; e < m.offsets[i + 1]; ++e) {
                    const std::int64_t place = places[m.columns[e]]++;
                    result.values[place] = m.values[e];
                    result.columns[place] = static_cast<std::int32_t>(i);
                }
            }
        });
    });
    return result;
}

template SparseMatrix<float> transposed(SparseView<float>);
template SparseMatrix<double> transposed(SparseView<double>);

}  // namespace eckart
