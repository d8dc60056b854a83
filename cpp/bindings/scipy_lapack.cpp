#include <pybind11/gil_safe_call_once.h>

#include <atomic>

#include "bindings.hpp"
#include "core/errors.hpp"
#include "core/lapack_routines.hpp"

namespace corrfilt {
namespace {

namespace py = pybind11;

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

/// Importing SciPy takes long, so it waits for the first call, on whichever thread.
const LapackRoutines& lapack_routines() {
  static std::atomic<bool> is_loaded = false;
  static LapackRoutines routines{};
  if (is_loaded) return routines;
  const py::gil_scoped_acquire gil;
  PYBIND11_CONSTINIT static py::gil_safe_call_once_and_store<bool> once;
  once.call_once_and_store_result([] {
#define CORRFILT_BORROW(module, name, flags) \
  borrow("scipy.linalg.cython_" #module, #name, routines.name);
    CORRFILT_LAPACK_ROUTINES(CORRFILT_BORROW)
    return is_loaded = true;
  });
  return routines;
}

}  // namespace corrfilt
