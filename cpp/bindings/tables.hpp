#pragma once

#include "bindings.hpp"

namespace corrfilt::python {

void bind_tables(py::module_& module);

}  // namespace corrfilt::python
