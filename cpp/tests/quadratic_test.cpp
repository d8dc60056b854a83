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
