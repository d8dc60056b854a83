#include "classifier/training_set.hpp"

#include <map>
#include <numeric>
#include <unordered_set>

#include "classifier/views.hpp"
#include "core/calibration.hpp"
#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "image/standardize.hpp"

namespace corrfilt::classifier {
namespace {

/// With fewer images of a class than this, a sample leaves out classes instead.
constexpr Index least_thinned_class = 4;

Frame frame_of(std::span<const ImageView> images, bool color) {
  require(!images.empty(), "images is empty but must hold at least one image");
  const auto side = [&](Index ImageView::* length) {
    std::vector<Index> lengths;
    for (const ImageView& image : images) lengths.push_back(image.*length);
    return std::max<Index>(least_side, std::lround(median(lengths)));
  };
  const Frame frame{{side(&ImageView::rows), side(&ImageView::columns)},
                    color ? images.front().bands : 0};
  require(frame.bands <= most_bands, "the images have ", frame.bands,
          " bands but a colour model takes at most ", most_bands);
  return frame;
}

}  // namespace

std::vector<Index> Sample::class_sizes() const {
  std::vector<Index> sizes(classes());
  for (const Index label : labels) ++sizes[label];
  return sizes;
}

Sample Sample::thinned(Index most) const {
  if (size() <= most) return *this;
  const std::vector<Index> sizes = class_sizes();
  std::vector<Index> starts(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), Index{0});
  // The largest classes are the ones that can be validated on.
  std::vector<Index> kept(sizes.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::ranges::stable_sort(kept, std::greater{}, [&](Index label) { return sizes[label]; });
  kept.resize(std::min(classes(), most / least_thinned_class));

  Sample sample;
  for (Index label = 0; label < std::ssize(kept); ++label) {
    const Index present = sizes[kept[label]];
    const Index count = std::min(present, most / std::ssize(kept));
    for (Index i = 0; i < count; ++i) {
      sample.pixels.push_back(pixels[starts[kept[label]] + i * present / count]);
      sample.labels.push_back(label);
    }
  }
  return sample;
}

TrainingSet::TrainingSet(std::span<const ImageView> images, std::span<const std::string> labels,
                         bool color, Fit fit)
    : frame_(frame_of(images, color)) {
  require_labels(labels, images.size());
  pixels_ =
      make_images(std::ssize(images), [&](Index i) { return frame_.pixels(images[i], fit, i); });

  std::map<std::string_view, std::size_t> places;
  std::vector<Planes> members;
  for (std::size_t i = 0; i < images.size(); ++i) {
    require(!is_flat(pixels_[i]), "image ", i,
            " is flat (all of its pixels are equal) but must show something");
    const auto [place, is_new] = places.try_emplace(labels[i], classes_.size());
    if (is_new) classes_.push_back(labels[i]);
    members.resize(classes_.size());
    members[place->second].push_back(&pixels_[i]);
  }
  for (Index label = 0; label < std::ssize(members); ++label) {
    // An image given twice would vouch for itself when it is held out.
    std::unordered_set<std::string_view> seen;
    for (const Image<float>* image : members[label]) {
      const auto* bytes = reinterpret_cast<const char*>(image->row(0));
      if (!seen.emplace(bytes, image->pixels().size_bytes()).second) continue;
      all_.pixels.push_back(image);
      all_.labels.push_back(label);
    }
  }
}

}  // namespace corrfilt::classifier
