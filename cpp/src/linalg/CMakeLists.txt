target_sources(
  corrfilt PRIVATE
  circulant.cpp
  dense.cpp
  eigh.cpp
  gram_schmidt.cpp
  krylov.cpp
  lanczos.cpp
  newton.cpp
  pairs.cpp
  recovery.cpp
  reduction.cpp
  symmetric.cpp
  unreduced.cpp)
corrfilt_add_kernels(newton_kernels.cpp small_kernels.cpp)
