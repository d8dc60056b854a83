target_sources(
  corrfilt PRIVATE
  resampling.cpp
  row_reader.cpp
  warping.cpp)
corrfilt_add_kernels(kernels.cpp warp_kernels.cpp)
