#pragma once

#include "classifier/recipe.hpp"
#include "classifier/training_set.hpp"

namespace corrfilt::classifier {

struct Selection {
  Recipe recipe;
  double loss = 0;  ///< As Trial gives it, or 0 if the sample is too small to judge on.
};

/// Decides what the options leave open. Fails if what they give does not suit the images.
Selection select_recipe(const Sample& sample, const ClassifierOptions& options);

}  // namespace corrfilt::classifier
