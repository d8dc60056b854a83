target_sources(
  corrfilt PRIVATE
  calibration.cpp
  container.cpp
  files.cpp
  models.cpp)
