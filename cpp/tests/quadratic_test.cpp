#include "helpers.hpp"

namespace corrfilt::test {

TEST_CASE("every way of updating a QCF gives the same filters, and its map their scores") {
  const Image<float> pixels = noise<float>({300, 300}, 4);
  std::vector<ImageView> chips;
  std::vector<bool> is_target;
  for (Index i = 0; i < 200; ++i) {
    chips.push_back(pixels.view().crop(i / 20 * 14, i % 20 * 14, 13, 14));
    is_target.push_back(i % 3 == 0);
  }
  const auto updated = [&](QcfUpdate method) {
    QCF model({.n_filters = 3, .update = method});
    model.fit(std::span(chips).subspan(2), {is_target.begin() + 2, is_target.end()});
    model.partial_fit(std::span(chips).first(2), {true, false});
    CHECK(model.solved_by() == method);
    return QCF::from_bytes(model.to_bytes());
  };
  const std::vector<double> expected = updated(QcfUpdate::afresh).scores(chips);
  for (const QcfUpdate method : {QcfUpdate::eigenbasis, QcfUpdate::oaevd}) {
    const QCF model = updated(method);
    const std::vector<double> scores = model.scores(chips);
    const Image<float> map = model.score_map(pixels);
    for (Index i = 0; i < 200; ++i) {
      CHECK(std::abs(scores[i] - expected[i]) < 1e-7);
      CHECK(std::abs(map(i / 20 * 14, i % 20 * 14) - expected[i]) < 1e-3);
    }
  }
}

TEST_CASE("faint spots are learned from boxes, and sought in scenes of any size") {
  Image<float> pixels = noise<float>({150, 900}, 6);
  // A quiet band holds specks of the same shape, which only their contrast tells from the spots.
  for (Index y = 125; y < pixels.rows(); ++y) {
    for (Index x = 0; x < pixels.columns(); ++x) pixels(y, x) = y == 138 && x % 20 == 0 ? 158 : 128;
  }
  std::vector<std::vector<Box>> boxes(1);
  for (Index x = 2; x < pixels.columns(); x += 128) {
    pixels(x / 8, x) += 3000;
    boxes[0].push_back({static_cast<double>(x), std::floor(static_cast<double>(x) / 8), 1, 1});
  }
  const std::vector<ImageView> scenes = {pixels};
  Detector detector({.method = Method::quadratic});
  detector.fit_scenes(scenes, boxes).update_scenes(scenes, boxes);
  REQUIRE(detector.labels()[0].templates[0].normalization == ScoreScale::surround);
  CHECK(detector.detect(pixels).objects.size() >= boxes[0].size() - 1);
  for (const Index side : {1, 3, 8, 17, 40}) {
    const ImageView part = pixels.view().crop(70, 20, side, side + 1);
    CHECK(detector.score_map(part).shape() == part.shape());
    CHECK(detector.detect(part).objects.empty());
  }
}

TEST_CASE("an updated detector finds the old object and the new one") {
  const Image<float> pixels = noise<float>({200, 200}, 5);
  const std::vector<ImageView> first = {pixels.view().crop(20, 30, 17, 17)};
  const std::vector<ImageView> second = {pixels.view().crop(120, 90, 17, 17)};
  for (const Method method : {Method::linear, Method::quadratic}) {
    Detector detector({.method = method});
    const Detector before = detector.fit(first);
    CHECK(detector.update(second).detect(pixels).objects.size() == 2);
    CHECK(before.detect(pixels).objects.size() == 1);
  }
}

}  // namespace corrfilt::test
