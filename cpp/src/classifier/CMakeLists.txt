target_sources(
  corrfilt PRIVATE
  calibration.cpp
  classifier.cpp
  design.cpp
  frame.cpp
  model.cpp
  model_file.cpp
  scorer.cpp
  selection.cpp
  training_set.cpp
  validation.cpp
  views.cpp)
