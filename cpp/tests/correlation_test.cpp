#include <cmath>
#include <limits>

#include "helpers.hpp"

namespace corrfilt::test {

TEST_CASE_TEMPLATE("correlate and match_template equal direct sums", T, float, double) {
  constexpr double rounding = 100 * std::numeric_limits<T>::epsilon();
  std::mt19937 random(0);
  for (unsigned trial = 0; trial < 60; ++trial) {
    const auto up_to = [&](unsigned most) { return static_cast<Index>(random() % most); };
    const Shape window = {2 + up_to(trial % 2 == 0 ? 6 : 40), 2 + up_to(trial % 2 == 0 ? 6 : 40)};
    const Index bands = 1 + up_to(2);
    const auto image =
        noise<std::uint8_t>({window.rows + up_to(90), window.columns + up_to(200)}, trial, bands);
    const auto kernel = noise<T>(window, trial + 100, bands);
    const auto sums = correlate<T>(image, kernel, {.bands = Bands::separate});
    const auto scores = match_template<T>(image, kernel, {.bands = Bands::separate});

    double worst = 0;
    const auto count = static_cast<double>(window.rows * window.columns);
    for (Index place = 0; place < std::ssize(sums.pixels()); place += 7) {
      const Index y = place / sums.columns();
      const Index x = place % sums.columns();
      double products = 0, covariance = 0, image_energy = 0, kernel_energy = 0;
      for (Index band = 0; band < bands; ++band) {
        double a = 0, b = 0, ab = 0, aa = 0, bb = 0;
        for (Index i = 0; i < window.rows; ++i) {
          for (Index j = 0; j < window.columns; ++j) {
            const double pixel = image(y + i, x + j, band);
            const double weight = kernel(i, j, band);
            a += pixel, b += weight, ab += pixel * weight, aa += pixel * pixel,
                bb += weight * weight;
          }
        }
        products += ab;
        covariance += ab - a * b / count;
        image_energy += aa - a * a / count;
        kernel_energy += bb - b * b / count;
      }
      const double coefficient = covariance / std::sqrt(image_energy * kernel_energy);
      worst = std::max({worst, std::abs(sums(y, x) - products) / (count * 128 * 128),
                        std::abs(scores(y, x) - coefficient)});
    }
    CAPTURE(trial);
    CHECK(worst < rounding);
  }
}

TEST_CASE("a padded, interleaved buffer goes in as it is") {
  const auto memory = noise<std::uint8_t>({40, 200}, 1);
  const ImageView colour(memory.row(0), 40, 50, 3, 200);
  const auto scores = match_template(colour, colour.crop(7, 11, 16, 18));
  const std::vector<Peak> best = find_peaks(scores, {.max_peaks = 1});
  CHECK(best[0].row == 7);
  CHECK(best[0].column == 11);
  CHECK(best[0].value == doctest::Approx(1));
  CHECK(psr(scores) > 10);
  CHECK(pce(scores) > 0.1);
}

TEST_CASE("masks, no-data, flat parts and outliers leave a copy its score") {
  auto image = noise<float>({150, 170}, 2);
  const Image<float> mask = noise<float>({20, 20}, 3);
  std::fill_n(image.row(100), 30 * 170, 7.0F);
  image(60, 80) = 1e20F;
  image(3, 150) = std::numeric_limits<float>::quiet_NaN();
  for (const MatchOptions& options : {MatchOptions{}, MatchOptions{.mask = mask.view()}}) {
    const auto scores = match_template(image, image.view().crop(30, 50, 20, 20), options);
    CHECK(scores(30, 50) == doctest::Approx(1));
    CHECK(scores(105, 50) == 0);
    CHECK(std::isnan(scores(0, 140)));
  }
}

TEST_CASE("bad views and outputs are refused") {
  const auto image = noise<float>({8, 8}, 0);
  std::vector<float> out(5);
  CHECK_THROWS_WITH_AS(match_template<float>(image, image, out),
                       "out holds 5 values but must hold 1", std::invalid_argument);
  CHECK_THROWS_AS(correlate(ImageView(static_cast<const float*>(nullptr), 8, 8), image),
                  std::invalid_argument);
  CHECK_THROWS_AS(static_cast<void>(image.view().crop(4, 4, 5, 1)), std::invalid_argument);
}

}  // namespace corrfilt::test
