target_sources(
  corrfilt PRIVATE
  blas.cpp
  blas_threads.cpp
  buffer.cpp
  calibration.cpp
  dispatch.cpp
  fft.cpp
  image_view.cpp
  lapack.cpp
  threads.cpp)
