#pragma once

#include <nanobind/nanobind.h>

#include "registry/registry.hpp"

namespace eckart::python {

/// Data as Python holds it. The object keeps the arrays that it views alive.
struct Table {
    registry::AnyData data;
};

void bind_table(nanobind::module_& module);

}  // namespace eckart::python
