#include "helpers.hpp"

namespace corrfilt::test {

TEST_CASE("a pulse travels one neuron in each step") {
  Image<float> line({1, 6}, 1, 0.1F);
  line(0, 1) = 1;
  pulse::Options options{.steps = 4};
  std::ranges::fill(options.network.kernel.pixels(), 50);
  const Image<std::int32_t> firsts = pulse::first_firing(line, options);
  CHECK(std::ranges::equal(firsts.pixels(), std::vector{2, 1, 2, 3, 4, 0}));
}

TEST_CASE("signatures count the pulse images, on any number of threads") {
  const Image<std::uint8_t> image = noise<std::uint8_t>({401, 333}, 0);
  for (const pulse::Model model : {pulse::Model::scm, pulse::Model::icm, pulse::Model::pcnn}) {
    set_num_threads(1);
    const Image<std::uint8_t> pulses = pulse::images(image, {model});
    set_num_threads(3);
    CHECK(same_pixels(pulses, pulse::images(image, {model})));
    const std::vector<double> shares = pulse::signature(image, pulse::Kind::time, {model});
    REQUIRE(std::ssize(shares) == pulses.bands());
    for (Index step = 0; step < pulses.bands(); ++step) {
      const std::span fired(pulses.row(0, step), pulses.rows() * pulses.columns());
      CHECK(shares[step] ==
            static_cast<double>(std::ranges::count(fired, 1)) / static_cast<double>(fired.size()));
    }
  }
  set_num_threads(0);
}

TEST_CASE("wide integers need their range, and decays must be below 1") {
  const Image<std::uint16_t> wide = noise<std::uint16_t>({20, 30}, 0);
  CHECK_THROWS_AS(pulse::signature(wide), std::invalid_argument);
  pulse::Options options{.data_range = pulse::Range{0, 255}};
  CHECK(same_pixels(pulse::images(wide, options), pulse::images(noise<std::uint8_t>({20, 30}, 0))));
  options.network.decay = 1;
  CHECK_THROWS_AS(pulse::images(wide, options), std::invalid_argument);
}

TEST_CASE("a dark mark is a salient point") {
  Image<std::uint8_t> image({40, 50}, 1, 200);
  for (Index y = 11; y < 14; ++y) std::fill_n(&image(y, 30), 3, 40);
  const std::vector<Peak> points = pulse::salient_points(image);
  REQUIRE(points.size() == 1);
  CHECK(points[0].row == 12);
  CHECK(points[0].column == 31);
}

TEST_CASE("signatures name crops of any size, and answer alike once saved") {
  const Image<std::uint16_t> bright = noise<std::uint16_t>({90, 90}, 0);
  Image<std::uint16_t> dark = bright;
  for (std::uint16_t& value : dark.pixels()) value /= 2;
  const std::vector<ImageView> train = {bright, dark};
  const std::vector<std::string> labels = {"bright", "dark"};
  PulseSignature model;
  CHECK_THROWS_AS((void)model.transform(train), std::invalid_argument);
  const auto copy = PulseSignature::from_bytes(model.fit(train, labels).to_bytes());
  CHECK(copy.data_range().high == 255);
  const std::vector<ImageView> crops = {train[0].crop(5, 9, 30, 41), train[1].crop(0, 0, 50, 20)};
  const std::vector<SignatureMatch> found = copy.classify(crops);
  for (std::size_t i = 0; i < crops.size(); ++i) {
    CHECK(found[i].label == i);
    CHECK(found[i].scores == model.classify(crops)[i].scores);
  }
}

}  // namespace corrfilt::test
