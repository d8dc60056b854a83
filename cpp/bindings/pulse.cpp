#include "bindings.hpp"

namespace corrfilt::python {

void bind_pulse(py::module_& /*module*/) {}

}  // namespace corrfilt::python
