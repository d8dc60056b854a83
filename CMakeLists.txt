cmake_minimum_required(VERSION 3.22...4.1)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(
  corrfilt
  VERSION ${version}
  DESCRIPTION "Learns an object from a few examples and finds it in large images"
  LANGUAGES CXX)

option(CORRFILT_TESTS "Build the C++ tests" OFF)
option(CORRFILT_FUZZ "Build the libFuzzer target, with Clang" OFF)
option(CORRFILT_BENCHMARKS "Build the C++ timing program" OFF)
option(CORRFILT_DOWNLOAD "Download FFTW and nlohmann/json if they are not installed" ON)
option(CORRFILT_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(SKBUILD)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
endif()

include(cmake/Dependencies.cmake)
if(CORRFILT_TESTS)
  enable_testing()
endif()
add_subdirectory(cpp)
