#include <climits>
#include <corrfilt/linalg.hpp>
#include <corrfilt/models.hpp>

#include "archive/files.hpp"
#include "bindings.hpp"

namespace corrfilt::python {
namespace {

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
void translate_errors(std::exception_ptr error) {
  try {
    if (error) std::rethrow_exception(error);
  } catch (const std::filesystem::filesystem_error& failure) {
    errno = failure.code().value();
    PyErr_SetFromErrnoWithFilename(PyExc_OSError, failure.path1().c_str());
  } catch (const linalg::ConvergenceError& failure) {
    py::set_error(py::module_::import("corrfilt._results").attr("ConvergenceError"),
                  failure.what());
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(translate_errors);
  module.def("version", version);
  module.def("instruction_set", instruction_set);
  module.def("set_num_threads", [](Index count) {
    set_num_threads(static_cast<int>(std::clamp<Index>(count, INT_MIN, INT_MAX)));
  });
  module.def("get_num_threads", get_num_threads);
  module.def("write_file", write_file_atomically, py::call_guard<py::gil_scoped_release>());
  module.def("model_kind", model_kind, py::call_guard<py::gil_scoped_release>());
  bind_correlation(module);
  bind_filters(module);
  bind_detector(module);
  bind_evaluation(module);
  bind_classifier(module);
  bind_linalg(module);
  bind_eigenfaces(module);
  bind_qcf(module);
  bind_fields(module);
  bind_pulse(module);
  bind_windows(module);
  bind_tables(module);
}

}  // namespace corrfilt::python
