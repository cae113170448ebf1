#include "table.hpp"

#include "convert.hpp"
#include "interpreter.hpp"

namespace eckart::python {
namespace {

using namespace nb::literals;

template <class V>
using Line = Input<V, nb::ndim<1>, nb::c_contig>;

template <Real T>
Table dense_table(const Input<T, nb::ndim<2>>& x) {
    return {unlocked([&] {
        return dense(x.data(), static_cast<Index>(x.shape(0)), static_cast<Index>(x.shape(1)),
                     x.stride(0), x.stride(1));
    })};
}

template <Real T, class I>
Table sparse_table(const Line<T>& values, const Line<I>& columns, const Line<I>& offsets,
                   Index rows, Index cols) {
    if (static_cast<Index>(offsets.size()) != rows + 1) {
        throw InvalidInput("the indptr of sparse X must have one entry more than X has rows");
    }
    // SciPy allows spare room after the last entry.
    const auto held = static_cast<Index>(std::min(values.size(), columns.size()));
    const Index stored = std::min<Index>(offsets(rows), held);
    return {unlocked(
        [&] { return csr(values.data(), columns.data(), offsets.data(), rows, cols, stored); })};
}

Table weighted_table(const Table& table, const Line<double>& weights) {
    const auto copy = Vector<double>::Map(weights.data(), static_cast<Index>(weights.size()));
    return std::visit([&](const auto& x) { return Table{weighted(x, copy)}; }, table.data);
}

template <Real T, class I>
void bind_sparse(nb::module_& module) {
    module.def("csr", &sparse_table<T, I>, "values"_a.noconvert(), "columns"_a.noconvert(),
               "offsets"_a.noconvert(), "rows"_a, "cols"_a, nb::keep_alive<0, 1>(),
               nb::keep_alive<0, 2>(), nb::keep_alive<0, 3>());
}

template <Real T>
void bind_precision(nb::module_& module) {
    module.def("dense", &dense_table<T>, "x"_a.noconvert(), nb::keep_alive<0, 1>());
    bind_sparse<T, std::int32_t>(module);
    bind_sparse<T, std::int64_t>(module);
}

}  // namespace

void bind_table(nb::module_& module) {
    nb::class_<Table>(module, "Table")
        .def("weighted", &weighted_table, "weights"_a.noconvert(), nb::keep_alive<0, 1>());
    bind_precision<double>(module);
    bind_precision<float>(module);
}

}  // namespace eckart::python
