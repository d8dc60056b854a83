# Finds the libraries, and names the command that installs any that are missing.

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
set(missing_packages "")

macro(corrfilt_need debian_package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

corrfilt_need(libfftw3-dev FFTW)
corrfilt_need(nlohmann-json3-dev nlohmann_json 3.9)
if(NOT SKBUILD) # Python gets its LAPACK from SciPy.
  corrfilt_need(libopenblas-dev LAPACK)
endif()
if(CORRFILT_TESTS)
  corrfilt_need(doctest-dev doctest)
endif()

if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(
    FATAL_ERROR
      "corrfilt needs libraries that are not installed. On Debian or Ubuntu, run:\n"
      "  sudo apt-get install ${missing_packages}\n"
      "Elsewhere install their equivalents, and add their prefix to CMAKE_PREFIX_PATH.")
endif()

find_package(Threads REQUIRED)
find_package(OpenMP COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
  message(WARNING "This compiler has no OpenMP, so corrfilt will use one thread.")
endif()
