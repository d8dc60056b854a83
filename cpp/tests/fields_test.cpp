#include "helpers.hpp"

namespace corrfilt::test {
namespace {

using namespace fields;

double mean_square(const std::span<const float> a, std::span<const double> b) {
  double total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) total += (a[i] - b[i]) * (a[i] - b[i]);
  return total / static_cast<double>(a.size());
}

}  // namespace

TEST_CASE("the error of a first-order signal has a closed form") {
  const ARField field({{0.99, 1}});
  const double gap = (1 + 0.99 * 0.99) / (1 - 0.99 * 0.99);
  for (const double snr : {1e-4, 0.3, 1e5})
    CHECK(std::abs(field.wiener_error(snr) * std::sqrt(1 + 2 * snr * gap + snr * snr) - 1) < 1e-12);
  CHECK_THROWS_AS(ARField({{1, 1}}), std::invalid_argument);
}

TEST_CASE("a field from intervals has them") {
  const ARField field = ARField::from_intervals({4, 30}, {2}, 0.5, {.noise_variance = 4});
  CHECK(std::abs(field.intervals(0.5)[1] - 30) < 1e-9);
  for (const double value : field.correlations(std::vector<double>{4, 0, 0, -30}))
    CHECK(std::abs(value - 0.5) < 1e-12);
  CHECK(field.snr() == 0.25);
  CHECK_THROWS_AS(ARField::from_intervals({4, 30}, {1, 2, 3}), std::invalid_argument);
}

TEST_CASE("a noisy field is fitted, and filtered with the error that theory predicts") {
  const ARField field({{0.8, 2}, {0.7, 1}});
  const Extents shape = {389, 411};
  const Array<double> clean = field.simulate(shape, 1);
  Array<double> noisy = ARField({{0, 1}, {0, 1}}).simulate(shape, 2);
  for (std::size_t i = 0; i < noisy.values.size(); ++i) noisy.values[i] += clean.values[i];

  const ARField fitted = fit(noisy.image());
  CHECK(fitted.axes()[0].multiplicity == 2);
  CHECK(std::abs(fitted.axes()[1].rho - 0.7) < 0.02);
  CHECK(std::abs(fitted.moments().noise_variance - 1) < 0.02);
  const Array<float> filtered = field.wiener_filter<float>(noisy, 1);
  CHECK(std::abs(mean_square(filtered.values, clean.values) / field.wiener_error(1) - 1) < 0.05);
  CHECK(mean_square(filtered.values, field.wiener_filter<double>(noisy, 1).values) < 1e-12);
}

TEST_CASE("denoising follows the local variance in one to three dimensions, and keeps gaps") {
  for (const Extents& shape : {Extents{30011}, Extents{141, 303}, Extents{29, 31, 85}}) {
    Array<double> clean = ARField(std::vector<Axis>(shape.size(), {0.5, 1})).simulate(shape, 1);
    Array<double> noisy = ARField(std::vector<Axis>(shape.size())).simulate(shape, 2);
    for (std::size_t i = 0; i < clean.values.size(); ++i)
      noisy.values[i] += clean.values[i] *= 6 * i < clean.values.size() ? 6 : 0;
    const auto error = [&](bool adaptive) {
      return mean_square(denoise<float>(noisy, {{1}, {}, {}, {}, adaptive}).data.values,
                         clean.values);
    };
    CHECK(error(true) < 0.7 * error(false));

    noisy.values[1000] = -9999;
    const Denoised<double> result = denoise<double>(noisy, {.no_data = -9999});
    CHECK(result.data.values[1000] == -9999);
    CHECK(std::abs(result.data.values[1001] - clean.values[1001]) < 4);
  }
}

}  // namespace corrfilt::test
