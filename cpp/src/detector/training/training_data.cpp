#include "detector/training/training_data.hpp"

#include <map>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "correlation/kernels.hpp"
#include "detector/masks.hpp"
#include "detector/training/cutouts.hpp"
#include "image/standardize.hpp"

namespace corrfilt::detector {
namespace {

constexpr double least_object_side = 3;
/// A box in a scene may be smaller, and is then widened.
constexpr double least_box_side = 1;
constexpr double largest_flat_side = 15;

bool is_flat(const RowReader<float>& image, const Box& box) {
  return corrfilt::is_flat(image.copy(
      {std::lround(box.y), std::lround(box.x), std::lround(box.height), std::lround(box.width)}));
}

/// A box of a few pixels, with enough of what lies around it to show a shape.
Box with_room(Box box, const RowReader<float>& scene) {
  const auto widen = [&box](double across, double down) {
    box = {box.x - across / 2, box.y - down / 2, box.width + across, box.height + down};
  };
  if (!(std::min(box.width, box.height) >= least_box_side)) return box;
  widen(std::max(least_object_side - box.width, 0.0),
        std::max(least_object_side - box.height, 0.0));
  const Box all = {0, 0, static_cast<double>(scene.shape().columns),
                   static_cast<double>(scene.shape().rows)};
  if (std::max(box.width, box.height) <= largest_flat_side && overlap(box, all) > 0 &&
      is_flat(scene, box))
    widen(2, 2);
  return box;
}

Image<float> checked_mask(const ImageView& mask, const ImageView& image, const std::string& name) {
  require_pixels(mask, text("the mask of ", name));
  require(mask.shape() == image.shape(), "the mask of ", name, " is ", mask.shape(),
          " but must be ", image.shape(), " like the image");
  const ImageView alpha = alpha_of(mask);
  Image<float> weights = RowReader<float>(alpha.empty() ? mask : alpha, Bands::luminance).copy();
  require(all_finite(weights) && std::ranges::min(weights.pixels()) >= 0, "the mask of ", name,
          " holds a negative or non-finite value but must not");
  require(magnitude(weights) > 0, "the mask of ", name, " is all zero but must show the object");
  weights = as_mask(std::move(weights));
  const Rect object = extent_of(weights, image.shape());
  require(!is_mask(weights) ||
              static_cast<double>(std::max(object.rows, object.columns)) >= least_object_side,
          "the mask of ", name, " leaves ", object.shape(), " pixels but must span at least ",
          least_object_side);
  return weights;
}

/// Only the object's pixels set the levels, and only they must be finite.
Image<float> pixels_under(const Image<float>& mask, const ImageView& image, Bands bands,
                          const std::string& name) {
  Image<double> exact = RowReader<double>(image, bands).copy();
  const Index count = area(mask.shape());
  const Index first = std::ranges::max_element(mask.pixels()) - mask.pixels().begin();
  for (Index band = 0; band < exact.bands(); ++band) {
    double* values = exact.row(0, band);
    for (Index i = 0; i < count; ++i) values[i] = values[mask.pixels()[i] > 0 ? i : first];
  }
  require(all_finite(exact) && magnitude(exact) <= largest_pixel<float>, name,
          " holds NaN, infinity or a no-data marker under its mask but must be finite there");
  standardize(exact);
  return copy_of(exact);
}

/// Checks images and boxes as they come, and sorts the examples by label.
class Collector {
 public:
  /// If alpha `is_masking`, a new colour model does not take it for a band.
  Collector(std::span<const ImageView> images, Purpose purpose, bool is_masking = false)
      : model_(purpose.updates), is_masking_(is_masking) {
    data_.image_bands = model_ != nullptr        ? model_->image_bands
                        : !purpose.options.color ? 0
                        : is_masking             ? 3
                                                 : images.front().bands;
    require(data_.image_bands <= most_bands, "the images have ", data_.image_bands,
            " bands but a colour model takes at most ", most_bands);
  }

  /// For examples that come without one.
  [[nodiscard]] std::string default_label() const {
    if (model_ == nullptr) return "object";
    require(model_->labels.size() == 1, "the model has ", model_->labels.size(),
            " labels, so new examples must be given theirs");
    return model_->labels.front().name;
  }

  [[nodiscard]] ImageView with_right_bands(ImageView image, const std::string& name) const {
    require_pixels(image, name);
    if (model_ != nullptr) image = model_->without_alpha(image);
    if (is_masking_ && data_.image_bands == 3 && image.bands == 4) image.bands = 3;
    require(data_.image_bands == 0 || image.bands == data_.image_bands, name, " has ", image.bands,
            " bands but must have ", data_.image_bands, " like the model's first image");
    return image;
  }

  [[nodiscard]] RowReader<float> checked(const ImageView& image, const std::string& name) const {
    const RowReader<float> reader =
        contrast_reader(with_right_bands(image, name), bands_for(data_.image_bands));
    const Partition strips(whole(image.shape()), {64, image.columns});
    for (Index i = 0; i < strips.size() && image.type >= PixelType::float16; ++i) {
      const Image<float> strip = reader.copy(strips[i]);
      require(all_finite(strip) && magnitude(strip) <= largest_pixel<float>, name,
              " holds NaN, infinity or a no-data marker but training images must be finite");
    }
    return reader;
  }

  [[nodiscard]] Example crop(const ImageView& image, const ImageView& given_mask,
                             const std::string& name, std::uint64_t seed) const {
    const ImageView bands = with_right_bands(image, name);
    const Image<float> mask =
        given_mask.empty() ? Image<float>() : checked_mask(given_mask, image, name);
    if (!is_mask(mask)) {
      return {checked(image, name),
              {0, 0, static_cast<double>(image.columns), static_cast<double>(image.rows)}};
    }
    return cut_out(pixels_under(mask, bands, bands_for(data_.image_bands), name), mask,
                   synthetic_clutter(std::max<Index>(data_.image_bands, 1), seed));
  }

  void add(Example example, const std::string& label, const std::string& name) {
    const RowReader<float>& image = example.image;
    const Box& box = example.box;
    require(std::isfinite(box.x + box.y + box.width + box.height), name, " must be finite");
    require(std::min(box.width, box.height) >= least_object_side &&
                std::max(box.width, box.height) <= largest_object_side,
            name, " is ", box.width, " wide and ", box.height, " high but each side must be from ",
            example.scene < 0 ? least_object_side : least_box_side, " to ", largest_object_side,
            " pixels");
    const auto columns = static_cast<double>(image.shape().columns);
    const auto rows = static_cast<double>(image.shape().rows);
    const double x = box.x + box.width / 2;
    const double y = box.y + box.height / 2;
    require(x >= 0 && y >= 0 && x <= columns && y <= rows, name, " has its centre at x = ", x,
            ", y = ", y, " but that must lie in the scene, which is ", columns, " wide and ", rows,
            " high");
    require(!label.empty(), "the label of ", name, " is empty but must be a name");
    require(example.has_mask() || !is_flat(image, box), name,
            " is flat (all of its pixels are equal) but must show an object");

    const auto [place, is_new] = places_.try_emplace(label, groups_.size());
    if (is_new) groups_.push_back({label, {}});
    std::vector<Example>& group = groups_[place->second].second;
    example.backdrop = most_backdrops * std::ssize(group) + std::ssize(group) % most_backdrops;
    group.push_back(std::move(example));
  }

  TrainingData finish(std::span<const ImageView> background) && {
    for (std::size_t i = 0; i < background.size(); ++i) {
      data_.background.push_back(checked(background[i], text("background image ", i)));
    }
    for (auto& [label, examples] : groups_)
      data_.sets.push_back(gather(label, std::move(examples)));
    return std::move(data_);
  }

 private:
  const Model* model_;
  bool is_masking_;
  TrainingData data_;
  std::map<std::string, std::size_t> places_;
  std::vector<std::pair<std::string, std::vector<Example>>> groups_;
};

/// The other methods divide by the deviation of a whole window, or of its surround.
bool takes_masks(const std::string& label, const Model* model, Method method) {
  if (model != nullptr) {
    for (const Pattern& pattern : model->patterns) {
      if (model->labels[pattern.label].name == label) return pattern.is_cosine();
    }
  }
  return method != Method::quadratic;
}

}  // namespace

TrainingData from_examples(std::span<const ImageView> examples, std::span<const std::string> labels,
                           std::span<const ImageView> background, std::span<const ImageView> masks,
                           Purpose purpose) {
  const DetectorOptions& options = purpose.options;
  require(!examples.empty() || (purpose.updates != nullptr && !background.empty()),
          "examples is empty but must hold at least one image");
  require(labels.empty() || labels.size() == examples.size(), "there are ", labels.size(),
          " labels but there must be one for each of the ", examples.size(), " examples");
  require(masks.empty() || masks.size() == examples.size(), "there are ", masks.size(),
          " masks but there must be one for each of the ", examples.size(), " examples");
  std::vector<ImageView> alphas(examples.size());
  for (std::size_t i = 0; i < examples.size(); ++i) {
    if (masks.empty() || masks[i].empty()) alphas[i] = alpha_of(examples[i]);
  }
  Collector collector(examples, purpose, !std::ranges::all_of(alphas, &ImageView::empty));
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const std::string name = text("example ", i);
    const std::string label = labels.empty() ? collector.default_label() : labels[i];
    const bool is_by_alpha = masks.empty() || masks[i].empty();
    Example example =
        collector.crop(examples[i], is_by_alpha ? alphas[i] : masks[i], name, options.seed);
    require(!example.has_mask() || takes_masks(label, purpose.updates, options.method), name,
            is_by_alpha ? " has transparent parts, which are a mask" : " has a mask", ", but '",
            label, "' is quadratic or scored by its surround, and takes none");
    collector.add(std::move(example), label, name);
  }
  return std::move(collector).finish(background);
}

TrainingData from_scenes(std::span<const ImageView> scenes, std::span<const std::vector<Box>> boxes,
                         std::span<const std::vector<std::string>> labels,
                         std::span<const ImageView> background, Purpose purpose) {
  require(!scenes.empty(), "scenes is empty but must hold at least one image");
  require(boxes.size() == scenes.size(), "there are ", boxes.size(),
          " lists of boxes but there must be one for each of the ", scenes.size(), " scenes");
  require(labels.empty() || labels.size() == scenes.size(), "there are ", labels.size(),
          " lists of labels but there must be one for each of the ", scenes.size(), " scenes");
  require(!std::ranges::all_of(boxes, &std::vector<Box>::empty),
          "there are no boxes but there must be at least one");
  Collector collector(scenes, purpose);
  std::vector<RowReader<float>> readers;
  for (std::size_t i = 0; i < scenes.size(); ++i) {
    readers.push_back(collector.checked(scenes[i], text("scene ", i)));
    if (!labels.empty()) {
      require(labels[i].size() == boxes[i].size(), "scene ", i, " has ", labels[i].size(),
              " labels but must have one for each of its ", boxes[i].size(), " boxes");
    }
    for (std::size_t j = 0; j < boxes[i].size(); ++j) {
      collector.add({readers.back(), with_room(boxes[i][j], readers.back()), static_cast<Index>(i)},
                    labels.empty() ? collector.default_label() : labels[i][j],
                    text("box ", j, " of scene ", i));
    }
  }
  TrainingData data = std::move(collector).finish(background);
  data.scenes = std::move(readers);
  data.boxes.assign(boxes.begin(), boxes.end());
  return data;
}

}  // namespace corrfilt::detector
