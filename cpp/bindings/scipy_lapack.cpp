#include <pybind11/gil_safe_call_once.h>

#include "bindings.hpp"
#include "core/errors.hpp"
#include "core/lapack_routines.hpp"

namespace corrfilt {
namespace {

namespace py = pybind11;

LapackRoutines routines{};

template <class Function>
void borrow(const char* module, const char* name, Function& function) {
  const py::capsule capsule = py::module_::import(module).attr("__pyx_capi__")[name];
  // A capsule's name is its function's signature.
  const std::string_view signature = capsule.name();
  if (signature.find(", int *") == std::string_view::npos) {
    throw py::import_error(
        text("SciPy's ", name, " must take 32-bit integers, but is ", signature));
  }
  function = reinterpret_cast<Function>(capsule.get_pointer());
}

}  // namespace

const LapackRoutines& lapack_routines() { return routines; }

void python::load_lapack() {
  PYBIND11_CONSTINIT static py::gil_safe_call_once_and_store<bool> loaded;
  loaded.call_once_and_store_result([] {
#define CORRFILT_BORROW(module, name, flags) \
  borrow("scipy.linalg.cython_" #module, #name, routines.name);
    CORRFILT_LAPACK_ROUTINES(CORRFILT_BORROW)
    return true;
  });
}

}  // namespace corrfilt
