#pragma once

#include <optional>

#include "filters/image_spectra.hpp"

// The spectra T that the designs minimise under.

namespace corrfilt::filters {

/// penalty += weight * C, where C is the noise spectrum, or white, scaled to the images' mean
/// power.
void add_noise(CrossSpectrum& penalty, double weight, const std::optional<ImageView>& noise,
               const ImageSpectra& images);

/// (1 - alpha) D + alpha C
CrossSpectrum trade_off(const ImageSpectra& images, double alpha,
                        const std::optional<ImageView>& noise);

/// For each channel, the largest of each image's |X|^2 and noise_level C.
CrossSpectrum envelope(const ImageSpectra& images, double noise_level,
                       const std::optional<ImageView>& noise);

/// Fails unless a weight of one of these terms is finite and not negative.
void require_weight(double value, const char* name);

}  // namespace corrfilt::filters
