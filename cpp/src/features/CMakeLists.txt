target_sources(
  corrfilt PRIVATE
  contrast.cpp
  gradients.cpp
  pooled.cpp
  pulses.cpp)
corrfilt_add_kernels(kernels.cpp)
