find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# pip puts pybind11 in a new folder for each build, and a compiler cache would then never hit.
file(COPY ${pybind11_INCLUDE_DIR}/pybind11 DESTINATION include)
set_property(TARGET pybind11::pybind11_headers
             PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/include)

pybind11_add_module(
  _core NO_EXTRAS
  module.cpp
  arrays.cpp
  classifier.cpp
  correlation.cpp
  detector.cpp
  eigenfaces.cpp
  evaluation.cpp
  fields.cpp
  filters.cpp
  linalg.cpp
  pulse.cpp
  qcf.cpp
  scipy_lapack.cpp
  tables.cpp
  windows.cpp)
corrfilt_configure(_core)
target_link_libraries(_core PRIVATE corrfilt)
target_link_options(_core PRIVATE ${hide_linked_symbols})
install(TARGETS _core DESTINATION corrfilt)
