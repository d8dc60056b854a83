#include <thread>

#include "helpers.hpp"

namespace corrfilt::test {
namespace {

constexpr Index side = 24;

/// Noise with copies of its first corner on a grid.
Image<std::uint16_t> with_copies(Shape shape, Index bands) {
  auto scene = noise<std::uint16_t>(shape, 0, bands);
  for (Index band = 0; band < bands; ++band) {
    for (Index y = 0; y < shape.rows; ++y) {
      for (Index x = 0; x < shape.columns; ++x) {
        if (y % 53 < side && x % 61 < side) scene(y, x, band) = scene(y % 53, x % 61, band);
      }
    }
  }
  return scene;
}

Detector trained_on(const ImageView& scene) {
  const ImageView example = scene.crop(0, 0, side, side);
  return Detector().fit({&example, 1});
}

void check_same(const Detections& found, const Detections& expected) {
  REQUIRE(found.objects.size() == expected.objects.size());
  for (const Detection& object : expected.objects) {
    CHECK(std::ranges::count_if(found.objects, [&](const Detection& other) {
            return std::hypot(other.box.x - object.box.x, other.box.y - object.box.y) < 0.03 &&
                   std::abs(other.score - object.score) < 1e-4;
          }) == 1);
  }
}

}  // namespace

TEST_CASE("windows from a reader give what the whole scene gives, in any layout") {
  const auto planes = with_copies({640, 730}, 3);
  ImageView mirrored = planes.view();
  mirrored.columns = 61 * 11 + side;
  mirrored.data = &planes(0, mirrored.columns - 1);
  mirrored.column_stride = -mirrored.column_stride;
  const auto grey = with_copies({640, 730}, 1);
  const ImageView interleaved(grey.row(0), 640, 243, 3, 1460);
  for (const ImageView& scene : {planes.view(), mirrored, interleaved}) {
    const Detector detector = trained_on(scene);
    Index reads = 0;
    const auto read = [&, caller = std::this_thread::get_id()](Index y, Index x, Shape shape) {
      CHECK(std::this_thread::get_id() == caller);
      ++reads;
      return scene.crop(y, x, shape.rows, shape.columns);
    };
    const Detections found = detect_in_windows(detector, scene.shape(), read, {}, {.pixels = 9000});
    CHECK(reads > 1);
    CHECK(found.objects.size() > 10);
    check_same(found, detector.detect(scene));
  }
}

TEST_CASE("windows that the mask hides are not read, and a wrong reader is refused") {
  const auto scene = with_copies({900, 900}, 1);
  const Detector detector = trained_on(scene);
  Image<std::uint8_t> mask(scene.shape(), 1, 0);
  std::fill_n(mask.row(0), 100 * mask.columns(), 1);
  const DetectOptions options = {.mask = mask.view()};
  const auto read = [&](Index y, Index x, Shape shape) {
    CHECK(y < 100);
    return scene.view().crop(y, x, shape.rows, shape.columns);
  };
  check_same(detect_in_windows(detector, scene.shape(), read, options, {.pixels = 9000}),
             detector.detect(scene, options));
  CHECK_THROWS_AS(detect_in_windows(detector, {901, 900}, read, options), std::invalid_argument);
  const auto too_much = [&](Index, Index, Shape) { return scene.view(); };
  CHECK_THROWS_AS(detect_in_windows(detector, {99, 99}, too_much), std::invalid_argument);
}

TEST_CASE("frames from one buffer come out in order, up to the reader's error") {
  const auto film = with_copies({200, 200}, 1);
  const Detector detector = trained_on(film);
  for (const int threads : {1, 3}) {
    set_num_threads(threads);
    Image<std::uint16_t> buffer({100, 200});
    Index taken = 0;
    Index handled = 0;
    const auto read = [&]() -> std::optional<ImageView> {
      if (taken == 40) throw std::runtime_error("unplugged");
      std::copy_n(film.row(taken++), buffer.pixels().size(), buffer.row(0));
      return buffer.view();
    };
    const auto handle = [&](Index frame, const ImageView& pixels, const Detections& found) {
      CHECK(frame == handled++);
      CHECK(taken <= handled + threads + 1);
      CHECK(*static_cast<const std::uint16_t*>(pixels.data) == film(frame, 0));
      check_same(found, detector.detect(film.view().crop(frame, 0, 100, 200)));
    };
    CHECK_THROWS_WITH(detect_sequence(detector, read, handle), "unplugged");
    CHECK(handled == 40);

    const auto refuse = [](Index, const ImageView&, const Detections&) {
      throw std::runtime_error("enough");
    };
    CHECK_THROWS_WITH(detect_sequence(detector, [&] { return film.view(); }, refuse), "enough");
  }
  set_num_threads(0);
}

}  // namespace corrfilt::test
