target_sources(
  corrfilt PRIVATE
  clustering.cpp
  constrained_designs.cpp
  constraints.cpp
  cross_spectrum.cpp
  filter.cpp
  image_spectra.cpp
  mace_variants.cpp
  margin.cpp
  penalties.cpp
  spectra.cpp
  subspace.cpp
  training_images.cpp
  unconstrained_designs.cpp
  whitener.cpp
  zero_aliasing.cpp)
