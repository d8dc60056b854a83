target_sources(
  corrfilt PRIVATE
  axis.cpp
  band_mixing.cpp
  binned_power.cpp
  binned_theory.cpp
  cosine_transform.cpp
  denoise.cpp
  details.cpp
  field.cpp
  gaps.cpp
  likelihood.cpp
  local_variance.cpp
  orientation.cpp
  restoration.cpp
  samples.cpp
  simulation.cpp
  wiener_error.cpp
  wiener_filter.cpp
  wiener_weights.cpp)
corrfilt_add_kernels(filter_kernels.cpp haar_kernels.cpp likelihood_kernels.cpp theory_kernels.cpp)
