#pragma once

#include <nanobind/nanobind.h>

namespace eckart::python {

void bind_scan(nanobind::module_& module);

}  // namespace eckart::python
