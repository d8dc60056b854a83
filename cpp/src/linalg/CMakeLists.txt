target_sources(
  corrfilt PRIVATE
  circulant.cpp
  dense.cpp
  eigh.cpp
  gram_schmidt.cpp
  halves.cpp
  image_rows.cpp
  krylov.cpp
  lanczos.cpp
  newton.cpp
  pairs.cpp
  recovery.cpp
  reduction.cpp
  signs.cpp
  symmetric.cpp
  tiny_stack.cpp
  unreduced.cpp)
corrfilt_add_kernels(newton_kernels.cpp row_kernels.cpp small_kernels.cpp tiny_kernels.cpp)
