find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(
  _core NO_EXTRAS
  module.cpp
  arrays.cpp
  classifier.cpp
  correlation.cpp
  detector.cpp
  eigenfaces.cpp
  fields.cpp
  filters.cpp
  linalg.cpp
  pulse.cpp
  qcf.cpp
  scipy_lapack.cpp
  windows.cpp)
corrfilt_configure(_core)
target_link_libraries(_core PRIVATE corrfilt)
target_link_options(_core PRIVATE ${hide_linked_symbols})
install(TARGETS _core DESTINATION corrfilt)
