// eckart._native: the registry, as python/eckart/_native.pyi describes it. It knows no method.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <eckart/model_file.hpp>

#include "convert.hpp"
#include "interpreter.hpp"
#include "io/model_file.hpp"
#include "remote.hpp"
#include "scan.hpp"
#include "table.hpp"

namespace eckart::python {
namespace {

using namespace nb::literals;
using registry::FitResult;
using registry::Method;
using registry::Model;
using registry::OptionSpec;
using registry::Precision;

using FieldArrays = std::map<std::string, nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>>;

void translate(const std::exception_ptr& exception, void* /*payload*/) {
    // A message may quote a path or a damaged file, neither of which need be UTF-8.
    const auto raise = [](nb::handle type, std::string_view text) {
        const nb::object message =
            nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
        PyErr_SetObject(type.ptr(), message.ptr());
    };
    try {
        std::rethrow_exception(exception);
    } catch (const FileError& error) {
        errno = error.code.value();
        PyErr_SetFromErrnoWithFilename(PyExc_OSError, error.path.c_str());
    } catch (const InvalidInput& error) {
        raise(PyExc_ValueError, error.what());
    } catch (const InvalidOption& error) {
        raise(nb::module_::import_("sklearn.utils._param_validation").attr("InvalidParameterError"),
              error.what());
    }
}

Model make_model(const Method& method, bool is_float32, const nb::dict& options,
                 const FieldArrays& arrays) {
    registry::Fields fields;
    for (const auto& [name, array] : arrays) {
        fields.emplace(name, to_array(array));
    }
    return {method, is_float32 ? Precision::float32 : Precision::float64,
            to_options(method, options), fields};
}

template <class Apply>
nb::object apply_to(const Apply& fitted, std::string_view operation, const Table& x) {
    return from_output(unlocked([&] { return registry::apply(fitted, operation, x.data); }));
}

void bind_method(nb::module_& module) {
    nb::class_<OptionSpec>(module, "Option")
        .def_ro("name", &OptionSpec::name)
        .def_ro("is_seed", &OptionSpec::is_seed)
        .def_ro("takes_matrix", &OptionSpec::takes_matrix)
        .def_ro("is_fit_argument", &OptionSpec::is_fit_argument);

    nb::class_<Method>(module, "Method")
        .def_prop_ro("name", [](const Method& self) { return self.name; })
        .def_ro("size_option", &Method::size_option)
        .def_ro("scales", &Method::scales)
        .def_ro("needs_nonnegative", &Method::needs_nonnegative)
        .def_prop_ro("options",
                     [](const Method& self) {
                         std::vector<const OptionSpec*> all;
                         for (const auto* specs : {&self.options, &self.python_options}) {
                             for (const OptionSpec& spec : *specs) {
                                 all.push_back(&spec);
                             }
                         }
                         return all;
                     })
        .def_prop_ro("shapes",
                     [](const Method& self) {
                         std::map<std::string_view, std::vector<std::string_view>> shapes;
                         for (const registry::FieldSpec& field : self.fields) {
                             shapes.emplace(field.name, field.shape);
                         }
                         return shapes;
                     })
        .def(
            "fit",
            [](const Method& self, const Table& x, const nb::dict& options, nb::handle progress) {
                const registry::OptionValues values = to_options(self, options);
                return unlocked([&] { return registry::fit(self, x.data, values); }, progress);
            },
            "x"_a, "options"_a, "on_progress"_a.none())
        .def(
            "partial_fit",
            [](const Method& self, const Model* so_far, const Table& x, const nb::dict& options) {
                const registry::OptionValues values = to_options(self, options);
                return unlocked(
                    [&] { return registry::partial_fit(self, so_far, x.data, values); });
            },
            "so_far"_a.none(), "x"_a, "options"_a)
        .def(
            "evaluate",
            [](const Method& self, std::string_view name, const Table& x, const nb::dict& options) {
                const registry::OptionValues values = to_options(self, options);
                return from_output(
                    unlocked([&] { return registry::evaluate(self, name, x.data, values); }));
            })
        .def("check",
             [](const Method& self, const nb::dict& options) { to_options(self, options); })
        .def("model", &make_model);

    module.def("find_method", &registry::find_method, nb::rv_policy::reference);
}

void bind_model(nb::module_& module) {
    nb::class_<Model>(module, "Model")
        .def_prop_ro("method_name", [](const Model& self) { return self.method().name; })
        .def_prop_ro("feature_names",
                     [](const Model& self) { return self.preparation.feature_names; })
        .def("dimensions", &Model::dimensions)
        .def("options",
             [](const Model& self) {
                 nb::dict options;
                 for (const auto& [name, value] : self.options()) {
                     options[name.c_str()] = from_value(self.method().option(name), value);
                 }
                 return options;
             })
        .def("fields",
             [](nb::handle self) {
                 nb::dict fields;
                 for (const auto& [name, array] : nb::cast<const Model&>(self).fields()) {
                     fields[name.c_str()] = from_array(array, self);
                 }
                 return fields;
             })
        .def("apply", &apply_to<Model>)
        .def("save", [](Model copy, const std::filesystem::path& path,
                        std::vector<std::string> feature_names) {
            copy.preparation.feature_names = std::move(feature_names);
            unlocked([&] { save_model(copy, path); });
        });

    module.def("load", [](const std::filesystem::path& path) {
        return unlocked([&] { return load_model(path); });
    });
}

/// Whether a row result becomes an attribute.
bool is_kept(const registry::RowSpec& spec) { return spec.equals != "transform"; }

void bind_fit(nb::module_& module) {
    nb::class_<FitResult>(module, "Fit")
        // A copy, so that the model does not keep the row results alive.
        .def_prop_ro("model", [](const FitResult& self) { return self.model; })
        .def_prop_ro("converged", [](const FitResult& self) { return self.report.converged; })
        .def_prop_ro("warnings", [](const FitResult& self) { return self.report.warnings; })
        .def("kept_rows",
             [](const FitResult& self) {
                 nb::dict rows;
                 const auto& specs = self.model.method().row_results;
                 for (std::size_t i = 0; i < specs.size(); ++i) {
                     if (is_kept(specs[i])) {
                         rows[nb::cast(specs[i].name)] = from_output(self.rows[i]);
                     }
                 }
                 return rows;
             })
        .def("kept_operations",
             [](const FitResult& self) {
                 std::map<std::string_view, std::string_view> operations;
                 for (const registry::RowSpec& spec : self.model.method().row_results) {
                     if (is_kept(spec)) {
                         operations.emplace(spec.name, spec.equals);
                     }
                 }
                 return operations;
             })
        .def("apply", &apply_to<FitResult>);
}

}  // namespace
}  // namespace eckart::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro fixes the signature.
NB_MODULE(_native, module) {
    using namespace eckart::python;
    // Classes hold their methods until the interpreter is gone, which is no leak.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(translate);
    module.attr("version") = ECKART_VERSION;
    bind_table(module);
    bind_scan(module);
    bind_method(module);
    bind_model(module);
    bind_fit(module);
    bind_remote(module);
}
