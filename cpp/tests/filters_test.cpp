#include <numeric>

#include "helpers.hpp"

namespace corrfilt::test {

TEST_CASE("designs meet their constraints, and MACE has the least energy") {
  std::vector<Image<double>> images;
  std::vector<double> peaks;
  for (unsigned i = 0; i < 9; ++i) {
    images.push_back(noise<double>({21, 26}, i));
    peaks.push_back(i / 4.0 - 1);
  }
  const std::vector<ImageView> views(images.begin(), images.end());
  const filters::Filter sharp = filters::mace(views, {.peaks = peaks});
  const filters::Filter robust = filters::otsdf(views, {.peaks = peaks, .alpha = 0.5});
  for (const filters::Filter& filter : {sharp, robust}) {
    for (std::size_t i = 0; i < views.size(); ++i) {
      CHECK(filter.correlate<double>(views[i])(10, 13) == doctest::Approx(peaks[i]).epsilon(1e-9));
    }
  }
  const auto energy = [&](const filters::Filter& filter) {
    const std::vector<double> energies = filter.energies(views);
    return std::reduce(energies.begin(), energies.end());
  };
  CHECK(energy(sharp) < energy(robust));
  const auto kernel = sharp.kernel().pixels();
  CHECK(sharp.spectrum()[0].real() == doctest::Approx(std::reduce(kernel.begin(), kernel.end())));
}

TEST_CASE("designs with channels keep their promises without aliasing") {
  std::vector<Image<double>> images;
  for (unsigned i = 0; i < 6; ++i) images.push_back(noise<double>({9, 11}, i, 3));
  const std::vector<ImageView> views(images.begin(), images.end());
  const auto peak = [&](const filters::Filter& filter, std::size_t image) {
    return filter.correlate<double>(views[image], Mode::valid)(0, 0);
  };
  const auto linear = filters::minace(views, {.bands = Bands::separate, .zero_aliasing = true});
  CHECK(peak(linear, 4) == doctest::Approx(1).epsilon(1e-9));
  const auto margin =
      filters::mmcf(views, {true, true, true, false, false, false}, {.bands = Bands::separate});
  CHECK(peak(margin, 0) > 1 - 1e-6);
  CHECK(peak(margin, 5) < -1 + 1e-6);
  const auto smooth = filters::mosse(views, {.bands = Bands::separate});
  CHECK(smooth.quantized(64).statistics(views)[0].peak_column == 5);
  const auto rounds = filters::reduce_scatter(views).rounds;
  CHECK(rounds.back().scatter < rounds.front().scatter);
}

}  // namespace corrfilt::test
