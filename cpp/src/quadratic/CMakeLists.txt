target_sources(
  corrfilt PRIVATE
  eigenbasis.cpp
  model.cpp
  model_file.cpp
  oaevd.cpp
  pencil.cpp
  qcf.cpp)
