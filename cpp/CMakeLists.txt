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
add_library(
  corrfilt ${library_kind}
  src/archive/calibration.cpp
  src/archive/container.cpp
  src/archive/files.cpp
  src/archive/models.cpp
  src/classifier/calibration.cpp
  src/classifier/classifier.cpp
  src/classifier/design.cpp
  src/classifier/frame.cpp
  src/classifier/model.cpp
  src/classifier/model_file.cpp
  src/classifier/scorer.cpp
  src/classifier/selection.cpp
  src/classifier/training_set.cpp
  src/classifier/validation.cpp
  src/classifier/views.cpp
  src/core/blas.cpp
  src/core/blas_threads.cpp
  src/core/buffer.cpp
  src/core/calibration.cpp
  src/core/dispatch.cpp
  src/core/fft.cpp
  src/core/image_view.cpp
  src/core/lapack.cpp
  src/core/threads.cpp
  src/correlation/correlate.cpp
  src/correlation/cross_power.cpp
  src/correlation/exact_windows.cpp
  src/correlation/filter_bank.cpp
  src/correlation/find_peaks.cpp
  src/correlation/masked_match.cpp
  src/correlation/match_template.cpp
  src/correlation/normalizer.cpp
  src/correlation/overhang.cpp
  src/correlation/phase_spectrum.cpp
  src/correlation/plane_bank.cpp
  src/correlation/quiet_windows.cpp
  src/correlation/registration.cpp
  src/correlation/scan.cpp
  src/correlation/sharpness.cpp
  src/correlation/tile.cpp
  src/correlation/tile_pair.cpp
  src/correlation/tiling.cpp
  src/correlation/window_statistics.cpp
  src/detector/alignment.cpp
  src/detector/appearance_fit.cpp
  src/detector/calibration.cpp
  src/detector/clutter.cpp
  src/detector/design.cpp
  src/detector/detector.cpp
  src/detector/evaluation.cpp
  src/detector/examples.cpp
  src/detector/feature_choice.cpp
  src/detector/model_file.cpp
  src/detector/pattern_trainer.cpp
  src/detector/pattern_update.cpp
  src/detector/peak_collector.cpp
  src/detector/picture_kind.cpp
  src/detector/rate_curve.cpp
  src/detector/response.cpp
  src/detector/response_design.cpp
  src/detector/response_training.cpp
  src/detector/scanner.cpp
  src/detector/scene_trials.cpp
  src/detector/score_map.cpp
  src/detector/search.cpp
  src/detector/training.cpp
  src/detector/training_data.cpp
  src/detector/update.cpp
  src/detector/views.cpp
  src/detector/windows.cpp
  src/eigenfaces/eigenfaces.cpp
  src/eigenfaces/faces.cpp
  src/eigenfaces/gallery.cpp
  src/eigenfaces/gram.cpp
  src/eigenfaces/model_file.cpp
  src/eigenfaces/space.cpp
  src/eigenfaces/validation.cpp
  src/features/contrast.cpp
  src/features/gradients.cpp
  src/filters/clustering.cpp
  src/filters/constrained_designs.cpp
  src/filters/constraints.cpp
  src/filters/cross_spectrum.cpp
  src/filters/filter.cpp
  src/filters/image_spectra.cpp
  src/filters/mace_variants.cpp
  src/filters/margin.cpp
  src/filters/penalties.cpp
  src/filters/spectra.cpp
  src/filters/subspace.cpp
  src/filters/unconstrained_designs.cpp
  src/filters/whitener.cpp
  src/filters/zero_aliasing.cpp
  src/image/resampling.cpp
  src/image/row_reader.cpp
  src/linalg/circulant.cpp
  src/linalg/dense.cpp
  src/linalg/eigh.cpp
  src/linalg/gram_schmidt.cpp
  src/linalg/krylov.cpp
  src/linalg/lanczos.cpp
  src/linalg/newton.cpp
  src/linalg/pairs.cpp
  src/linalg/recovery.cpp
  src/linalg/reduction.cpp
  src/linalg/symmetric.cpp
  src/linalg/unreduced.cpp
  src/quadratic/eigenbasis.cpp
  src/quadratic/model.cpp
  src/quadratic/model_file.cpp
  src/quadratic/oaevd.cpp
  src/quadratic/pencil.cpp
  src/quadratic/qcf.cpp)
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
  add_library(
    corrfilt_${set} OBJECT
    src/correlation/kernels.cpp
    src/correlation/plane_kernels.cpp
    src/features/kernels.cpp
    src/image/kernels.cpp
    src/linalg/newton_kernels.cpp
    src/linalg/small_kernels.cpp)
  corrfilt_configure(corrfilt_${set})
  target_compile_definitions(corrfilt_${set} PRIVATE CORRFILT_TARGET_${set})
  target_compile_options(corrfilt_${set} PRIVATE -ffp-contract=fast -fno-exceptions ${${set}_flags})
  # Link-time optimisation would mix the instruction sets.
  set_target_properties(corrfilt_${set} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_sources(corrfilt PRIVATE $<TARGET_OBJECTS:corrfilt_${set}>)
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
if(CORRFILT_BENCHMARKS)
  add_executable(corrfilt_timing ${PROJECT_SOURCE_DIR}/bench/timing.cpp)
  corrfilt_configure(corrfilt_timing)
  target_link_libraries(corrfilt_timing PRIVATE corrfilt)
endif()
