#include <cmath>

#include "helpers.hpp"

namespace corrfilt::test {

TEST_CASE("objects of any size are found in place, also past the edge and after saving") {
  const auto photograph = correlate(noise<float>({300, 420}, 0), Image<float>({3, 3}, 1, 1));
  for (const Features features : {Features::gradients, Features::intensity}) {
    for (const Index side : {11, 17, 35, 52, 80, 130}) {
      for (const Index hidden : {Index{0}, side / 5}) {
        const ImageView example = photograph.view().crop(40, 60, side, side + 3);
        const ImageView scene = photograph.view().crop(40 + hidden, 0, 200, 401);
        const Detector trained = Detector({.features = features}).fit({&example, 1});
        const Detector loaded = Detector::from_bytes(trained.to_bytes());
        const Detections found = loaded.detect(scene);
        CAPTURE(side);
        REQUIRE(!found.objects.empty());
        // A lone example's threshold allows the odd false alarm, far below the object.
        if (found.objects.size() > 1) CHECK(found.objects[1].score < 0.75 * found.objects[0].score);
        CHECK(std::hypot(found.objects[0].box.x - 60,
                         found.objects[0].box.y + static_cast<double>(hidden)) < 0.1);
        CHECK(found.objects[0].score == trained.detect(scene).objects[0].score);
        CHECK(loaded.score_map(scene)(side / 2 - hidden, 60 + (side + 3) / 2) > loaded.threshold());
      }
    }
  }
}

TEST_CASE("labels, colour and metadata survive saving") {
  const auto scene = noise<std::uint8_t>({120, 160}, 1, 3);
  const std::vector<ImageView> examples = {scene.view().crop(5, 9, 30, 30),
                                           scene.view().crop(70, 80, 24, 50)};
  const std::vector<std::string> names = {"square", "wide"};
  Detector detector({.color = true});
  detector.metadata["camera"] = "left";
  const Detector loaded = Detector::from_bytes(detector.fit(examples, names).to_bytes());
  CHECK(loaded.metadata == detector.metadata);
  const Detections found = loaded.detect(scene);
  REQUIRE(found.objects.size() == 2);
  std::vector<GroupedBox> boxes;
  for (const Detection& object : found.objects) {
    CHECK(loaded.labels()[object.label].name == (object.box.width == 30 ? "square" : "wide"));
    boxes.push_back({static_cast<Index>(object.label), object.box, object.score});
  }
  const std::vector<GroupedBox> truth = {{0, {9, 5, 30, 30}}, {1, {80, 70, 50, 24}}};
  CHECK(evaluate(boxes, truth).average_precision == 1);
}

TEST_CASE("an untrained detector and a missing file say so") {
  CHECK_THROWS_AS(static_cast<void>(Detector().threshold()), std::invalid_argument);
  CHECK_THROWS_AS(Detector::load("no such model"), std::filesystem::filesystem_error);
}

}  // namespace corrfilt::test
