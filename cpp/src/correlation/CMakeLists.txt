target_sources(
  corrfilt PRIVATE
  block_pair.cpp
  correlate.cpp
  cross_power.cpp
  exact_windows.cpp
  filter_bank.cpp
  find_peaks.cpp
  masked_match.cpp
  match_template.cpp
  normalizer.cpp
  overhang.cpp
  paired_rows.cpp
  phase_spectrum.cpp
  plane_bank.cpp
  quiet_windows.cpp
  registration.cpp
  scan.cpp
  sharpness.cpp
  tile.cpp
  tile_pair.cpp
  tiling.cpp
  window_mask.cpp
  window_statistics.cpp)
corrfilt_add_kernels(kernels.cpp mask_kernels.cpp peak_kernels.cpp plane_kernels.cpp
                     window_kernels.cpp)
