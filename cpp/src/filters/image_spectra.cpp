#include "filters/image_spectra.hpp"

#include "core/threads.hpp"
#include "image/placing.hpp"

namespace corrfilt::filters {
namespace {

constexpr Index most_groups = 16;

/// Fixed groups of images fix the rounding of sums over them.
Index group_count(const TrainingImages& images) {
  return std::clamp<Index>(images.size() / (3 * images.channels()),
                           std::min<Index>(images.size(), 2), most_groups);
}

void add_scaled(Complex* total, const Complex* term, double weight, Index count) {
  for (Index i = 0; i < count; ++i) total[i] += weight * term[i];
}

}  // namespace

ImageSpectra::ImageSpectra(std::span<const ImageView> images, const Setting& setting, Kept kept)
    : TrainingImages(images, setting),
      power_(plane(), channels()),
      kept_(kept),
      values_((kept == Kept::each ? size() : group_count(*this)) * length()) {
  // Each power is added while its spectra are in cache.
  power_ = sum_of_powers([&](Index group, Index image, Complex* scratch) {
    Complex* spectra = kept == Kept::each ? (*this)[image] : scratch;
    read_spectra(image, transform(), spectra);
    if (kept == Kept::mean) {
      if (image == group * size() / group_count(*this)) std::fill_n((*this)[group], length(), 0);
      add_scaled((*this)[group], spectra, shares()[image], length());
    }
    return spectra;
  });
  require_finite_power(power_.mean_power());
}

CrossSpectrum ImageSpectra::sum_of_powers(const MakeSpectra& make) const {
  const Index groups = group_count(*this);
  std::vector<std::unique_ptr<CrossSpectrum>> powers(groups);
  parallel_for(groups, 4.0 * static_cast<double>(size() * length()), [&](Index group) {
    powers[group] = std::make_unique<CrossSpectrum>(transform(), channels());
    Buffer<Complex> scratch(length());
    for (Index i = group * size() / groups; i < (group + 1) * size() / groups; ++i) {
      powers[group]->add(make(group, i, scratch.data()), shares()[i]);
      if (i % 64 == 63) poll_interrupt();
    }
  });
  for (Index group = 1; group < groups; ++group) powers[0]->add(*powers[group], 1);
  return std::move(*powers[0]);
}

CrossSpectrum ImageSpectra::spread(const Complex* mean) const {
  // D - m m* would cancel for images that are alike, and could come out negative.
  return sum_of_powers([&](Index, Index image, Complex* difference) {
    std::transform((*this)[image], (*this)[image] + length(), mean, difference, std::minus{});
    return difference;
  });
}

Buffer<Complex> ImageSpectra::combination(std::span<const double> weights) const {
  Buffer<Complex> combined(length(), 0);
  const Index count = std::ssize(weights);
  const Partition spans(whole({1, length()}), {1, 512});
  parallel_for(spans.size(), 0.4 * static_cast<double>(count * length()), [&](Index index) {
    const Rect span = spans[index];
    for (Index i = 0; i < count; ++i)
      add_scaled(&combined[span.left], (*this)[i] + span.left, weights[i], span.columns);
  });
  return combined;
}

Buffer<Complex> ImageSpectra::mean() const {
  return combination(kept_ == Kept::each ? shares() : std::vector<double>(group_count(*this), 1));
}

Image<double> ImageSpectra::under_kernel(const Complex* spectra) const {
  return recentred(transform().image_of<double>(spectra, channels()), kernel_shape());
}

std::vector<Image<double>> ImageSpectra::pixels_under_kernel() const {
  std::vector<Image<double>> images(size());
  parallel_for(size(), 5.0 * static_cast<double>(size() * length()),
               [&](Index i) { images[i] = under_kernel((*this)[i]); });
  return images;
}

}  // namespace corrfilt::filters
