// Values and arrays between Python and the registry.

#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "registry/registry.hpp"

namespace eckart::python {

namespace nb = nanobind;

template <class V, class... Constraints>
using Input = nb::ndarray<const V, nb::device::cpu, Constraints...>;

/// An owner for arrays that view what the value holds.
template <class Owned>
nb::capsule capsule_of(Owned value) {
    return {new Owned(std::move(value)),
            [](void* owned) noexcept { delete static_cast<Owned*>(owned); }};
}

/// Takes None, bool, int, float, str or a contiguous float64 matrix. @throws InvalidOption
registry::Value to_value(const registry::OptionSpec& spec, nb::handle object);

nb::object from_value(const registry::OptionSpec& spec, const registry::Value& value);

/// Checks the options, and leaves out those that only Python has. @throws InvalidOption
registry::OptionValues to_options(const registry::Method& method, const nb::dict& options);

/// A view of a contiguous array, which must outlive it.
registry::Array to_array(const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& array);

/// A number, or a writable view that keeps `owner` alive.
nb::object from_array(const registry::Array& array, nb::handle owner);

/// A number, or an array that shares the rows, or maps their file. Labels have one dimension.
nb::object from_output(const registry::Output& output);

}  // namespace eckart::python
