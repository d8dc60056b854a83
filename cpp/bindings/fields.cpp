#include "bindings.hpp"

namespace corrfilt::python {

void bind_fields(py::module_& /*module*/) {}

}  // namespace corrfilt::python
