target_sources(
  corrfilt PRIVATE
  firing.cpp
  gallery.cpp
  lattice.cpp
  model_file.cpp
  network.cpp
  points.cpp
  pulse_signature.cpp
  scaling.cpp
  signatures.cpp)
corrfilt_add_kernels(gallery_kernels.cpp kernels.cpp)

# A fused multiply-add rounds otherwise than the reference, and one rounding can flip a pulse.
list(TRANSFORM instruction_sets PREPEND corrfilt_ OUTPUT_VARIABLE kernel_targets)
set_source_files_properties(kernels.cpp TARGET_DIRECTORY ${kernel_targets}
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
