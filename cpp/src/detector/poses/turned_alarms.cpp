#include "detector/poses/turned_alarms.hpp"

#include "detector/poses/pose_search.hpp"
#include "detector/poses/posed_filter.hpp"

namespace corrfilt::detector {
namespace {

constexpr double least_megapixels = 0.1;
constexpr double most_megapixels = 1;
/// An image must be so many times an object's diagonal each way.
constexpr double least_room = 1.5;
/// So many false alarms are expected to be found, of which the best are kept.
constexpr double sought_alarms = 150;
constexpr std::size_t kept_alarms = 60;
/// The rate is counted down to this rank.
constexpr double counted_alarms = 25;
/// Scores are kept as multiples of the upright one at this rate, which updates keep in step.
constexpr double reference_rate = 30;

enum Column : std::uint8_t { rate, multiple, angle };

double reference_score(const Pattern& pattern) {
  return std::max(RateCurve::fisher(pattern.rates.score_at(reference_rate)), 1e-3);
}

struct Piece {
  const RowReader<float>* image;
  Rect part;
};

/// An equal share of each image that is large enough, from its middle.
std::vector<Piece> pieces_of(std::span<const RowReader<float>> images,
                             std::span<const Index> ignored, Shape size) {
  const double least_side = least_room * std::hypot(size.rows, size.columns);
  std::vector<Piece> pieces;
  double pixels = 0;
  for (Index i = 0; i < std::ssize(images); ++i) {
    const Shape shape = images[i].shape();
    if (static_cast<double>(std::min(shape.rows, shape.columns)) < least_side ||
        std::ranges::count(ignored, i) > 0)
      continue;
    pieces.push_back({&images[i], whole(shape)});
    pixels += static_cast<double>(area(shape));
  }
  const double share = std::min(1e6 * most_megapixels / std::max(pixels, 1.0), 1.0);
  // A part that is smaller than a window would be mostly overlap, so many images take turns.
  const auto every = static_cast<std::size_t>(std::max(0.1 / share, 1.0));
  std::vector<Piece> chosen;
  for (std::size_t i = 0; i < pieces.size(); i += every) {
    Rect& part = chosen.emplace_back(pieces[i]).part;
    const Index rows = std::lround(std::ceil(std::min(share * static_cast<double>(every), 1.0) *
                                             static_cast<double>(part.rows)));
    part = {(part.rows - rows) / 2, 0, rows, part.columns};
  }
  return chosen;
}

Image<float> turned_alarms(const Pattern& pattern, std::span<const Piece> pieces) {
  double megapixels = 0;
  for (const Piece& piece : pieces)
    megapixels += static_cast<double>(area(piece.part.shape())) / 1e6;
  if (megapixels < least_megapixels) return {};
  const PoseSearch search({.labels = {}, .patterns = {pattern}},
                          PoseRanges({.angle_range = Range{-180, 180}}));
  double least = search.model().patterns[0].rates.score_at(sought_alarms / megapixels);
  // Coarse intensities say little of the final order, but are quick to follow up.
  const double spare = pattern.features == Features::intensity ? 20 : 2;
  std::vector<Detection> found;
  for (const auto& [image, part] : pieces) {
    const double share = static_cast<double>(area(part.shape())) / 1e6 / megapixels;
    const Request request = {.threshold = std::max(least, 1e-3),
                             .precise_boxes = false,
                             .most_peaks = std::lround(spare * sought_alarms * share) + 8};
    const Detections some =
        search.merge(search.candidates(*image, {image->shape(), part, {}, {}}, request), request);
    found.insert(found.end(), some.objects.begin(), some.objects.end());
  }
  std::ranges::stable_sort(found, std::greater{}, &Detection::score);
  if (found.size() > kept_alarms) least = found[kept_alarms].score;
  found.resize(std::min(found.size(), kept_alarms));
  found.push_back({.box = {}, .score = least});

  Image<float> table({std::ssize(found), 3});
  for (Index i = 0; i < table.rows(); ++i) {
    table(i, rate) = static_cast<float>(static_cast<double>(i + 1) / megapixels);
    table(i, multiple) =
        static_cast<float>(RateCurve::fisher(found[i].score) / reference_score(pattern));
    table(i, angle) = static_cast<float>(found[i].angle);
  }
  return table;
}

}  // namespace

void note_turned_alarms(Model& model, std::span<const RowReader<float>> background) {
  for (Pattern& pattern : model.patterns) {
    // The other kinds take too long to turn, and a drawing has no tail of false alarms.
    if (background.empty() || pattern.scoring == Scoring::exact || !PosedFilter::can_scan(pattern))
      continue;
    pattern.turned_alarms = turned_alarms(
        pattern,
        pieces_of(background, model.labels[pattern.label].ignored_background, pattern.size));
  }
}

double lift_by_turned_alarms(const Pattern& pattern, const RateCurve& predicted,
                             const PoseGrid& grid) {
  const PoseAxis& angles = grid.angles;
  const Image<float>& table = pattern.turned_alarms;
  if (table.pixels().empty() || angles.length() + std::abs(angles.at(0)) == 0) return 0;
  // An alarm just outside the range still scores at its end.
  const double slack = grid.tolerance.angle / 2;
  double count = 0;
  Index row = 0;
  for (; row + 1 < table.rows() && count < counted_alarms; ++row) {
    const double turn = table(row, angle) - angles.at(0) + slack;
    if (turn - 360 * std::floor(turn / 360) <= angles.length() + 2 * slack) ++count;
  }
  const double score = table(row, multiple) * reference_score(pattern);
  // A count of one or two says little, and the prediction stands if it is within one of that.
  const double unit = table(0, rate);
  const double likely =
      std::clamp(predicted.rate_at(std::tanh(score)), (count - 1) * unit, (count + 1) * unit);
  return score - RateCurve::fisher(predicted.score_at(likely));
}

}  // namespace corrfilt::detector
