target_sources(
  corrfilt PRIVATE
  eigenfaces.cpp
  faces.cpp
  gallery.cpp
  gram.cpp
  model_file.cpp
  projection.cpp
  space.cpp
  validation.cpp)
corrfilt_add_kernels(kernels.cpp)
