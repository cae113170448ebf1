#pragma once

#include <nanobind/nanobind.h>

namespace eckart::python {

/// Both ends of the remote executor: a table whose passes Python carries, and the workers' calls.
void bind_remote(nanobind::module_& module);

}  // namespace eckart::python
