#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "correlation/overhang.hpp"
#include "correlation/scan.hpp"
#include "detector/scan/response.hpp"
#include "detector/scan/search_area.hpp"

namespace corrfilt::detector {

/// A peak of one pattern's scores. Its place is that of the window's corner, in cells.
struct ScanPeak {
  double score;
  double row;
  double column;
};

/// Whether a scene shows enough of an object of this size, along each axis, to be searched for it.
inline bool has_room_for(Shape scene, Shape object) {
  return 5 * scene.rows >= 4 * object.rows && 5 * scene.columns >= 4 * object.columns;
}

/// How many cells past a pattern's window a pixel can matter to its score.
Index halo_of(const Pattern& pattern);

/// Scores every window of a scene whose centre lies in it, for several patterns at once.
class Scanner {
 public:
  /// The patterns must outlive the scanner.
  explicit Scanner(std::span<const Pattern> patterns);

  /// For each pattern, the peaks that reach its bar, and the best few of each tile that do not.
  [[nodiscard]] std::vector<std::vector<ScanPeak>> peaks(const RowReader<float>& scene,
                                                         std::span<const double> bars,
                                                         const SearchArea& area) const;

  /// The positions that are scored, in cells: none if the scene is too small for the pattern.
  [[nodiscard]] Rect positions(Shape scene, std::size_t pattern) const;

  /// Those of them whose centres lie in an area's part.
  [[nodiscard]] Rect positions(Shape scene, std::size_t pattern, const SearchArea& area) const;

  /// Makes the sink for one pattern's scores at some positions, which may exceed its positions().
  using SinkMaker =
      std::function<std::unique_ptr<RowSink<float>>(std::size_t pattern, const Rect& positions)>;

  void scan(const RowReader<float>& scene, const SearchArea& area, Index rim,
            const SinkMaker& make_sink) const;

 private:
  /// The cosine patterns with the same features, which share those and their forward transforms.
  struct Group {
    Features features;
    Index cell;
    std::vector<std::size_t> patterns;
    FilterBank<float> bank;
    std::vector<KernelParts<float>> parts;
  };

  void scan_group(const Group& group, const RowReader<float>& scene, const SearchArea& area,
                  Index rim, const SinkMaker& make_sink) const;

  std::span<const Pattern> patterns_;
  std::vector<Group> groups_;
  std::vector<std::pair<std::size_t, ResponseScanner>> responses_;
};

}  // namespace corrfilt::detector
