#include "convert.hpp"

#include <nanobind/stl/string.h>

#include "data/streamed.hpp"

namespace eckart::python {
namespace {

using registry::Array;
using registry::OptionSpec;
using registry::Value;

template <class V>
bool take_if_held(const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& from, Array& to) {
    if (from.dtype() != nb::dtype<V>()) {
        return false;
    }
    to.data = static_cast<V*>(const_cast<void*>(from.data()));
    return true;
}

}  // namespace

Value to_value(const OptionSpec& spec, nb::handle object) {
    if (object.is_none()) {
        return {};
    }
    if (nb::isinstance<nb::bool_>(object)) {
        return nb::cast<bool>(object);
    }
    if (nb::isinstance<nb::int_>(object)) {
        if (Index count = 0; nb::try_cast(object, count)) {
            return count;
        }
        if (Seed seed = 0; nb::try_cast(object, seed)) {
            return seed;
        }
    } else if (nb::isinstance<nb::float_>(object)) {
        return nb::cast<double>(object);
    } else if (nb::isinstance<nb::str>(object)) {
        return nb::cast<std::string>(object);
    } else if (Input<double, nb::ndim<2>, nb::c_contig> m; nb::try_cast(object, m, false)) {
        return Matrix<double>(Matrix<double>::Map(m.data(), static_cast<Index>(m.shape(0)),
                                                  static_cast<Index>(m.shape(1))));
    }
    spec.refuse(nb::repr(object).c_str());
}

nb::object from_value(const OptionSpec& spec, const Value& value) {
    return std::visit(
        [&]<class V>(const V& held) -> nb::object {
            if constexpr (std::same_as<V, std::monostate>) {
                return spec.unset == "None" ? nb::none() : nb::cast(std::string(spec.unset));
            } else if constexpr (std::same_as<V, Matrix<double>>) {
                const nb::capsule owner = capsule_of(held);
                auto& copy = *static_cast<V*>(owner.data());
                return from_array({copy.data(), {copy.rows(), copy.cols()}}, owner);
            } else {
                return nb::cast(held);
            }
        },
        value);
}

registry::OptionValues to_options(const registry::Method& method, const nb::dict& options) {
    registry::OptionValues values;
    const auto& python_only = method.python_options;
    for (const auto item : options) {
        const auto name = nb::cast<std::string>(item.first);
        const auto found = std::find_if(python_only.begin(), python_only.end(),
                                        [&](const OptionSpec& spec) { return spec.name == name; });
        const OptionSpec& spec = found != python_only.end() ? *found : method.option(name);
        Value value = spec.checked(to_value(spec, item.second));
        if (found == python_only.end()) {
            values.emplace(name, std::move(value));
        }
    }
    return values;
}

Array to_array(const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& array) {
    Array view;
    view.shape.assign(array.shape_ptr(), array.shape_ptr() + array.ndim());
    if (!(take_if_held<float>(array, view) || take_if_held<double>(array, view) ||
          take_if_held<Index>(array, view) || take_if_held<Label>(array, view))) {
        throw nb::type_error("a fitted array must be float32, float64, int32 or int64");
    }
    return view;
}

nb::object from_array(const Array& array, nb::handle owner) {
    const std::vector<std::size_t> shape(array.shape.begin(), array.shape.end());
    return std::visit(
        [&]<class V>(V* values) -> nb::object {
            if (shape.empty()) {
                return nb::cast(*values);
            }
            return nb::ndarray<nb::numpy, V>(values, shape.size(), shape.data(), owner).cast();
        },
        array.data);
}

nb::object from_output(const registry::Output& output) {
    return std::visit(
        []<class Held>(const Held& held) -> nb::object {
            if constexpr (std::same_as<Held, double>) {
                return nb::float_(held);
            } else {
                const auto file = map_rows(bytes_of(held));
                auto* values = reinterpret_cast<decltype(held.store().window(0, 0))>(file.get());
                Array array{file ? values : held.store().gather().data(),
                            {held.rows(), held.cols()}};
                if (std::same_as<Held, Rows<Label>> && held.cols() == 1) {
                    array.shape.pop_back();
                }
                return from_array(array, file ? capsule_of(file) : capsule_of(held));
            }
        },
        output);
}

}  // namespace eckart::python
