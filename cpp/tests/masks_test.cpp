#include "helpers.hpp"

namespace corrfilt::test {

TEST_CASE("a masked example and its mirror image are found among other pixels") {
  const Image<float> example = noise<float>({40, 40}, 1);
  Image<std::uint8_t> mask(example.shape(), 1, 0);
  Image<float> scene = noise<float>({120, 200}, 2);
  for (Index y = 0; y < 40; ++y) {
    for (Index x = 0; x <= y; ++x) {
      mask(y, x) = 255;
      scene(10 + y, 20 + x) = scene(60 + y, 169 - x) = example(y, x);
    }
  }
  const std::vector<ImageView> examples = {example};
  const std::vector<ImageView> masks = {mask};
  Detector trained({.features = Features::intensity, .mirror = true});
  const Detector detector = Detector::from_bytes(trained.fit(examples, {}, {}, masks).to_bytes());
  CHECK(detector.options().mirror);
  CHECK(detector.labels()[0].templates[0].mask(5, 30) == 0);

  std::vector<Detection> found = detector.detect(scene).objects;
  REQUIRE(found.size() == 2);
  std::ranges::sort(found, {}, [](const Detection& one) { return one.box.x; });
  CHECK(std::hypot(found[0].box.x - 20, found[0].box.y - 10) < 0.1);
  CHECK(std::hypot(found[1].box.x - 130, found[1].box.y - 60) < 0.1);
  CHECK(std::min(found[0].score, found[1].score) > 0.99);
}

}  // namespace corrfilt::test
