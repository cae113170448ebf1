#include "scan.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <eckart/scan.hpp>

#include "convert.hpp"
#include "data/local.hpp"
#include "data/spool.hpp"
#include "data/validation.hpp"
#include "interpreter.hpp"
#include "table.hpp"

namespace eckart::python {
namespace {

using namespace nb::literals;
using Scan = eckart::Table;
using Numbers = Input<double, nb::ndim<1>, nb::c_contig>;

Scan open_scan(const std::vector<std::filesystem::path>& paths,
               const std::optional<std::string>& memory, const ReadOptions& reading) {
    return unlocked([&] { return scan(paths, {memory, reading}); });
}

Table table_of(const Scan& scan, const std::optional<Numbers>& weights) {
    if (!weights) {
        return {scan.data};
    }
    check_weight_count(static_cast<Index>(weights->size()), scan.rows());
    const Data<double> column = dense(weights->data(), scan.rows(), 1);
    return unlocked([&] {
        return std::visit([&](const auto& x) { return Table{weighted_by(x, column)}; }, scan.data);
    });
}

template <class V>
nb::object copy_of(const V* values, Index count) {
    return nb::ndarray<nb::numpy, const V>(values, {static_cast<std::size_t>(count)})
        .cast(nb::rv_policy::copy);
}

template <Real T>
Vector<double> call_on(nb::handle function, const Block<T>& block, Range rows) {
    const nb::gil_scoped_acquire lock;
    nb::object result;
    if (block.is_sparse()) {
        const SparseView<T> m = block.sparse.slice(rows);
        result =
            function(copy_of(m.values + m.offsets[0], m.stored()),
                     copy_of(m.columns + m.offsets[0], m.stored()), copy_of(m.offsets, m.rows + 1));
    } else {
        result = function(copy_of(block.dense.row(rows.begin), rows.size() * block.cols));
    }
    const auto numbers = nb::cast<Numbers>(result);
    if (static_cast<Index>(numbers.size()) != rows.size()) {
        throw nb::value_error("the function must return one number for each row");
    }
    return Vector<double>::Map(numbers.data(), rows.size());
}

/// A function's number for each row, backed by a file, and the weighted mean of those.
template <Real T>
std::pair<nb::object, double> map_scan(const Data<T>& x, nb::handle function) {
    Spool results;
    results.spill();
    double sum = 0;
    double weight = 0;
    const auto map_block = [&](const Block<T>& block) {
        for_pieces({0, block.rows}, 4 * grain_for(block.row_cost()), [&](Range rows) {
            const Vector<T> numbers = call_on(function, block, rows).template cast<T>();
            results.append(numbers.data(), rows.size());
            for (Index i = rows.begin; i < rows.end; ++i) {
                sum += block.weight(i) > 0 ? block.weight(i) * numbers[i - rows.begin] : 0;
                weight += block.weight(i);
            }
        });
    };
    unlocked([&] { for_blocks(x, map_block); });
    const auto mapping = results.file()->map(0, results.size());
    return {from_array({reinterpret_cast<T*>(mapping.get()), {x.rows()}}, capsule_of(mapping)),
            sum / weight};
}

}  // namespace

void bind_scan(nb::module_& module) {
    using Text = std::optional<std::string>;
    nb::class_<ReadOptions>(module, "Reading")
        .def(nb::init<std::optional<bool>, Text, Text, Text, std::vector<std::string>,
                      std::optional<bool>, std::optional<Index>>(),
             "header"_a.none(), "id"_a.none(), "encoding"_a.none(), "array"_a.none(), "columns"_a,
             "zero_based"_a.none(), "n_features"_a.none());

    nb::class_<Scan>(module, "Scan")
        .def_prop_ro("shape", [](const Scan& self) { return std::pair(self.rows(), self.cols()); })
        .def_prop_ro("is_float32", &Scan::is_float)
        .def_prop_ro("is_sparse", &Scan::is_sparse)
        .def_prop_ro("has_row_ids", [](const Scan& self) { return !self.row_ids.empty(); })
        .def_ro("source", &Scan::source)
        .def_ro("memory", &Scan::memory)
        .def_ro("feature_names", &Scan::feature_names)
        .def_ro("warnings", &Scan::warnings)
        .def("row_ids", [](const Scan& self, Index first,
                           Index count) { return self.row_ids.slice(first, count); })
        .def("table", &table_of, "weights"_a.none());

    module.def("scan", &open_scan, "paths"_a, "memory"_a.none(), "reading"_a);
    module.def("map_scan", [](const Table& x, nb::handle function) {
        return std::visit([&](const auto& data) { return map_scan(data, function); }, x.data);
    });
}

}  // namespace eckart::python
