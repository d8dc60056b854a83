# What every target that compiles our code needs. The floating-point flags let loops vectorise;
# none of them reorders a sum or assumes that values are finite.
function(corrfilt_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_compile_options(
    ${target} PRIVATE -Wall -Wextra -Wpedantic -fopenmp-simd -fno-math-errno -fno-trapping-math
                      $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>
                      $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>
                      $<$<BOOL:${CORRFILT_WERROR}>:-Werror>)
endfunction()

if(SKBUILD)
  set(library_kind STATIC)
endif()
add_library(corrfilt ${library_kind})
add_library(corrfilt::corrfilt ALIAS corrfilt)
corrfilt_configure(corrfilt)
set_target_properties(corrfilt PROPERTIES VERSION ${PROJECT_VERSION}
                                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(corrfilt PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(corrfilt PRIVATE CORRFILT_VERSION="${PROJECT_VERSION}")
target_link_libraries(corrfilt PRIVATE FFTW::float FFTW::double Threads::Threads ${CMAKE_DL_LIBS}
                                       $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
if(OpenMP_CXX_FOUND)
  target_link_libraries(corrfilt PRIVATE OpenMP::OpenMP_CXX)
endif()

# The hot loops, once for each instruction set. src/core/dispatch.hpp picks one at run time.
set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  list(APPEND instruction_sets avx2 avx512)
  target_compile_definitions(corrfilt PRIVATE CORRFILT_X86_KERNELS)
endif()
set(avx2_flags -mavx2 -mfma)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
foreach(set IN LISTS instruction_sets)
  add_library(corrfilt_${set} OBJECT)
  corrfilt_configure(corrfilt_${set})
  target_compile_definitions(corrfilt_${set} PRIVATE CORRFILT_TARGET_${set})
  target_compile_options(corrfilt_${set} PRIVATE -ffp-contract=fast -fno-exceptions ${${set}_flags})
  # Link-time optimisation would mix the instruction sets.
  set_target_properties(corrfilt_${set} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_sources(corrfilt PRIVATE $<TARGET_OBJECTS:corrfilt_${set}>)
endforeach()

function(corrfilt_add_kernels)
  foreach(set IN LISTS instruction_sets)
    target_sources(corrfilt_${set} PRIVATE ${ARGN})
  endforeach()
endfunction()

foreach(part core image archive correlation linalg fields pulse features filters eigenfaces
             quadratic classifier detector)
  add_subdirectory(src/${part})
endforeach()

set(hide_linked_symbols $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
if(SKBUILD)
  add_subdirectory(bindings)
  return()
endif()

target_sources(corrfilt PRIVATE src/core/lapack_system.cpp)
target_link_libraries(corrfilt PRIVATE LAPACK::LAPACK)
target_link_options(corrfilt PRIVATE ${hide_linked_symbols})
include(${PROJECT_SOURCE_DIR}/cmake/Install.cmake)

if(CORRFILT_TESTS)
  add_subdirectory(tests)
endif()
if(CORRFILT_FUZZ)
  add_subdirectory(fuzz)
endif()
if(CORRFILT_BENCHMARKS)
  foreach(program timing transforms)
    add_executable(corrfilt_${program} ${PROJECT_SOURCE_DIR}/bench/${program}.cpp)
    corrfilt_configure(corrfilt_${program})
    target_link_libraries(corrfilt_${program} PRIVATE corrfilt)
  endforeach()
  target_link_libraries(corrfilt_transforms PRIVATE FFTW::float)
  target_link_options(corrfilt_transforms PRIVATE LINKER:--wrap=fftwf_execute_dft)
endif()
