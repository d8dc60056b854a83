target_sources(
  corrfilt PRIVATE
  contrast.cpp
  gradients.cpp)
corrfilt_add_kernels(kernels.cpp)
