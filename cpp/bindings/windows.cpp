#include "bindings.hpp"

namespace corrfilt::python {

void bind_windows(py::module_& /*module*/) {}

}  // namespace corrfilt::python
