target_sources(
  corrfilt PRIVATE
  resampling.cpp
  row_reader.cpp)
corrfilt_add_kernels(kernels.cpp)
