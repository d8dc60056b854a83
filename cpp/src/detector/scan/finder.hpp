#pragma once

#include <vector>

#include "detector/scan/ranking.hpp"
#include "image/row_reader.hpp"

namespace corrfilt::detector {

/// Finds a model's objects in a scene that may come in pieces.
class Finder {
 public:
  Finder() = default;
  Finder(const Finder&) = delete;
  Finder& operator=(const Finder&) = delete;
  virtual ~Finder() = default;

  /// The pixels that `scene` must hold around the area.
  [[nodiscard]] virtual Index margin() const = 0;

  /// Drops only what the whole scene would drop, whatever lies in its other parts.
  [[nodiscard]] virtual std::vector<Candidate> candidates(const RowReader<float>& scene,
                                                          const SearchArea& area,
                                                          const Request& request) const = 0;

  [[nodiscard]] virtual Detections merge(std::vector<Candidate> candidates,
                                         const Request& request) const = 0;
};

}  // namespace corrfilt::detector
