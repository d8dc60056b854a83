#include "helpers.hpp"

namespace corrfilt::test {

TEST_CASE("a classifier names shifted crops, and answers alike once saved") {
  const std::vector<std::string> labels = {"b", "a", "c"};
  std::vector<Image<std::uint8_t>> scenes;
  std::vector<ImageView> train;
  std::vector<ImageView> moved;
  scenes.reserve(labels.size());
  for (unsigned i = 0; i < labels.size(); ++i) {
    const ImageView scene = scenes.emplace_back(noise<std::uint8_t>({60, 60}, i));
    train.push_back(scene.crop(10, 10, 32, 30));
    moved.push_back(scene.crop(6, 13, 32, 30));
  }
  FilterClassifier classifier({.features = Features::contrast});
  CHECK_THROWS_AS((void)classifier.classify(moved), std::invalid_argument);
  const auto copy = FilterClassifier::from_bytes(classifier.fit(train, labels).to_bytes());
  CHECK(copy.classes() == labels);
  const std::vector<Classification> found = classifier.classify(moved, {.false_accept_rate = 0.1});
  for (std::size_t i = 0; i < found.size(); ++i) {
    CHECK(found[i].label == i);
    CHECK(found[i].known);
    CHECK(found[i].shift.rows == doctest::Approx(4).epsilon(0.05));
    CHECK(found[i].shift.columns == doctest::Approx(-3).epsilon(0.05));
    CHECK(copy.classify(moved)[i].scores == found[i].scores);
  }
  const std::vector<std::size_t> claims = {0, 1, 2};
  CHECK(copy.verify(moved, claims) == std::vector<bool>(3, true));
}

TEST_CASE("registration finds how two crops lie") {
  const Image<float> pixels = noise<float>({700, 700}, 0);
  const ImageView scene = pixels;
  for (const Index side : {21, 100, 500}) {
    const Registration found =
        register_images(scene.crop(9, 2, side, side + 7), scene.crop(4, 5, side, side + 7));
    CHECK(found.shift.rows == doctest::Approx(5).epsilon(0.002));
    CHECK(found.shift.columns == doctest::Approx(-3).epsilon(0.002));
    CHECK(found.quality > 0.99);
  }
}

}  // namespace corrfilt::test
