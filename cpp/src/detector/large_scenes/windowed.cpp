#include <array>
#include <corrfilt/runtime.hpp>
#include <corrfilt/windows.hpp>
#include <cstring>
#include <memory>

#include "core/buffer.hpp"
#include "core/errors.hpp"
#include "detector/large_scenes/windowed_pipeline.hpp"
#include "image/row_reader.hpp"

namespace corrfilt {
namespace {

using detector::Pipeline;

/// One window has work for many threads. More at once would only take memory.
constexpr int windows_at_once = 2;

Index size_of(PixelType type) {
  constexpr std::array<Index, 11> sizes = {1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8};
  const auto index = static_cast<std::size_t>(type);
  require(index < sizes.size(), "the pixel type is ", index, " but must be a PixelType");
  return sizes[index];
}

/// A copy in the same type, so that a reader may fill its buffer again, and what is found in it.
template <class Result>
struct Held {
  explicit Held(const ImageView& source) : view(source) {
    if (source.empty()) return;
    require_pixels(source, "what the reader gave");
    const Index size = size_of(source.type);
    const bool planar = source.column_stride == size;
    view.column_stride = planar ? size : source.bands * size;
    view.row_stride = source.columns * view.column_stride;
    view.band_stride = planar ? source.rows * view.row_stride : size;
    bytes = area(source.shape()) * source.bands * size;
    memory = Buffer<std::byte>(bytes);
    view.data = memory.data();
    const auto copy = [&](Index y, Index x, Index band, Index count) {
      const auto place = [&](const ImageView& image) {
        return y * image.row_stride + x * image.column_stride + band * image.band_stride;
      };
      std::memcpy(memory.data() + place(view),
                  static_cast<const std::byte*>(source.data) + place(source), count);
    };
    const bool interleaved =
        source.column_stride == view.column_stride && source.band_stride == size;
    for (Index y = 0; y < source.rows; ++y) {
      for (Index band = 0; band < (interleaved ? 1 : source.bands); ++band) {
        if (interleaved || planar) {
          copy(y, 0, band, view.row_stride);
        } else {
          for (Index x = 0; x < source.columns; ++x) copy(y, x, band, size);
        }
      }
    }
  }

  ImageView view;
  Index bytes = 0;
  Buffer<std::byte> memory;
  Result result;
};

bool hides_all(const ImageView& mask) {
  const RowReader<float> reader(mask, Bands::separate);
  std::vector<float> row(mask.columns);
  for (Index y = 0; y < mask.rows; ++y) {
    reader.read(0, y, 0, mask.columns, row.data());
    if (std::ranges::any_of(row, [](float value) { return value != 0; })) return false;
  }
  return true;
}

}  // namespace

Detections detect_in_windows(const Detector& detector, Shape scene, const WindowReader& read,
                             const DetectOptions& options, const WindowOptions& windows) {
  const std::vector<SizedWindow> all = cut_into_windows(scene, detector.margin(options), windows);
  if (options.mask && !all.empty()) {
    require(options.mask->shape() == scene, "mask is ", options.mask->shape(),
            " but must be as the scene, ", scene);
    require_pixels(*options.mask, "mask");
  }
  std::vector<Candidate> candidates;
  auto next = all.begin();
  Pipeline::run(windows_at_once, [&]() -> std::optional<Pipeline::Job> {
    while (next != all.end()) {
      const SizedWindow& window = *next++;
      const auto [rows, columns] = window.shape;
      DetectOptions own = options;
      if (own.mask) own.mask = own.mask->crop(window.row, window.column, rows, columns);
      if (own.mask && hides_all(*own.mask)) continue;
      const ImageView pixels = read(window.row, window.column, window.shape);
      require(pixels.shape() == window.shape, "the reader gave ", pixels.shape(),
              " pixels but must give the ", window.shape, " that were asked for");
      const auto held = std::make_shared<Held<std::vector<Candidate>>>(pixels);
      return Pipeline::Job{
          [&, own, job = held.get()] { job->result = detector.candidates(job->view, window, own); },
          [&, held] {
            candidates.insert(candidates.end(), held->result.begin(), held->result.end());
          },
          held->bytes};
    }
    return std::nullopt;
  });
  return detector.merge(std::move(candidates), options);
}

void detect_sequence(const Detector& detector, const FrameReader& read, const FrameHandler& handle,
                     const DetectOptions& options) {
  static_cast<void>(detector.margin(options));  // Refuses bad options before a frame is taken.
  Index count = 0;
  Pipeline::run(get_num_threads(), [&]() -> std::optional<Pipeline::Job> {
    const std::optional<ImageView> pixels = read();
    if (!pixels) return std::nullopt;
    const auto held = std::make_shared<Held<Detections>>(*pixels);
    return Pipeline::Job{
        [&, job = held.get()] { job->result = detector.detect(job->view, options); },
        [&, held, frame = count++] { handle(frame, held->view, std::move(held->result)); },
        held->bytes};
  });
}

}  // namespace corrfilt
