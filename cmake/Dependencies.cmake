# Finds the libraries. FFTW and nlohmann/json are fetched if they are not installed; failing that,
# and for the others, the message names the command that installs them.

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
include(Download)
set(missing_packages "")
set(download_failures "")
set(built_libraries "")

macro(corrfilt_need debian_package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

find_package(FFTW QUIET)
if(NOT FFTW_FOUND)
  corrfilt_fetch(libfftw3-dev fftw-3.3.10 https://www.fftw.org/fftw-3.3.10.tar.gz
                 56c932549852cddcfafdab3820b0200c7742675be92179e59e6215b340e26467)
  if(source)
    include(BuildFFTW)
  endif()
endif()

find_package(nlohmann_json 3.9 QUIET)
if(NOT nlohmann_json_FOUND)
  corrfilt_fetch(
    nlohmann-json3-dev json-3.11.3 https://github.com/nlohmann/json/archive/refs/tags/v3.11.3.tar.gz
    0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)
  if(source)
    add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
    target_include_directories(nlohmann_json::nlohmann_json INTERFACE ${source}/include)
  endif()
endif()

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
      "Elsewhere install their equivalents, and add their prefix to CMAKE_PREFIX_PATH."
      "${download_failures}")
endif()

find_package(Threads REQUIRED)
find_package(OpenMP COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
  message(WARNING "This compiler has no OpenMP, so corrfilt will use one thread.")
endif()
