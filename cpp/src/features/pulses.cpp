#include "features/pulses.hpp"

#include <cmath>
#include <limits>

#include "core/matrix.hpp"
#include "core/threads.hpp"
#include "features/gradients.hpp"
#include "image/resampling.hpp"
#include "pulse/lattice.hpp"

// The network sees local contrast, so that gain and offset drop out. It runs on the image with its
// edge repeated outwards, and for so few steps that a pulse cannot travel far.

namespace corrfilt {
namespace {

constexpr Index steps = 5;
/// The regions that have fired by these steps, counted from 0, are channels.
constexpr Index first_region = 1;
constexpr Index regions = 3;
/// They change with an object's polarity, which its edges do not.
constexpr float region_weight = 0.25F;

/// A neuron's surround is a tent that reaches this many cells each way.
constexpr Index surround_cells = 2;
/// An excess of this share of the surround's roughness, for each neuron of its reach, takes the
/// stimulus half way to its limit.
constexpr float softness = 0.125F;
constexpr Index tile_neurons = 320;

/// Its thresholds sweep the stimuli in those few steps, and no neuron fires twice.
pulse::Network quick_network() {
  pulse::Network network(pulse::Model::scm);
  network.decay = 0;
  network.threshold_decay = 0.7489;  // Whole-numbered pixels would tie with a round number.
  return network;
}

class Plane : public MatrixSpan<float> {
 public:
  explicit Plane(Shape shape)
      : MatrixSpan{nullptr, shape.rows, shape.columns}, memory_(area(shape)) {
    data = memory_.data();
  }

 private:
  Buffer<float> memory_;
};

/// A weighted sum of values that lie `step` apart.
struct Taps {
  std::vector<float> weights;
  std::vector<const float*> starts = std::vector<const float*>(weights.size());

  void operator()(const float* first, Index step, Index count, float* out) {
    for (Index i = 0; i < std::ssize(starts); ++i) starts[i] = first + i * step;
    kernels<ResamplingKernels>().blend_rows(starts.data(), weights.data(), std::ssize(starts),
                                            count, out);
  }
};

Taps tent(Index reach, float total = 1) {
  std::vector<float> weights;
  for (Index i = -reach; i <= reach; ++i) {
    weights.push_back(total * static_cast<float>(reach + 1 - std::abs(i)) /
                      static_cast<float>((reach + 1) * (reach + 1)));
  }
  return {weights};
}

/// Takes the rises from each value to the next to the middle value less the tent's mean. Unlike
/// that difference itself, it is exactly zero where the values are flat, whatever their level.
Taps excess_from_rises(Index reach) {
  std::vector<float> weights(2 * reach);
  for (Index i = 0; i < reach; ++i) {
    weights[i] =
        static_cast<float>((i + 1) * (i + 2)) / static_cast<float>(2 * (reach + 1) * (reach + 1));
    weights[2 * reach - 1 - i] = -weights[i];
  }
  return {weights};
}

/// From each value of a part of the shrunk image to the next.
struct Rises {
  Plane across;
  Plane down;
  Plane roughness;  ///< The sum of their sizes.

  Rises(const RowReader<float>& image, Index band, Index factor, const Rect& part)
      : across(part.shape()), down(part.shape()), roughness(part.shape()) {
    ShrunkRows pixels(image, factor, part.left, part.columns + 1);
    const Plane lines({2, part.columns + 1});
    pixels.read(band, part.top, lines.row(0));
    for (Index y = 0; y < part.rows; ++y) {
      pixels.read(band, part.top + y + 1, lines.row(1 - y % 2));
      const float* here = lines.row(y % 2);
      const float* below = lines.row(1 - y % 2);
      float* rightwards = across.row(y);
      float* downwards = down.row(y);
      float* sizes = roughness.row(y);
#pragma omp simd
      for (Index x = 0; x < part.columns; ++x) {
        rightwards[x] = here[x + 1] - here[x];
        downwards[x] = below[x] - here[x];
        sizes[x] = std::abs(rightwards[x]) + std::abs(downwards[x]);
      }
    }
  }
};

/// Each value's excess over its surround, relative to the surround's roughness, from 0 to 1.
Plane stimuli(const RowReader<float>& image, Index band, Index cell, const Rect& part) {
  const Index reach = surround_cells * pool_of(cell);
  const Rises rises(image, band, cell / pool_of(cell), part.grown(reach));
  const Index width = rises.down.columns;
  Taps mean = tent(reach);
  Taps softened_mean = tent(reach, softness * static_cast<float>(reach));
  Taps excess = excess_from_rises(reach);
  Plane result(part.shape());
  Buffer<float> line(width);
  Buffer<float> excess_down(width);
  Buffer<float> scale(width);
  for (Index y = 0; y < part.rows; ++y) {
    float* out = result.row(y);
    excess(rises.across.row(y + reach), 1, part.columns, out);
    excess(rises.down.row(y), width, width, line.data());
    mean(line.data(), 1, part.columns, excess_down.data());
    mean(rises.roughness.row(y), width, width, line.data());
    softened_mean(line.data(), 1, part.columns, scale.data());
#pragma omp simd
    for (Index x = 0; x < part.columns; ++x) {
      const float contrast = out[x] + excess_down[x];
      const float limit = std::abs(contrast) + scale[x] + std::numeric_limits<float>::min();
      out[x] = 0.5F + 0.5F * (contrast / limit);
    }
  }
  return result;
}

/// A band for each step: whether each neuron has fired by then.
Image<std::uint8_t> fired_so_far(const Plane& stimulus) {
  const Shape shape = {stimulus.rows, stimulus.columns};
  pulse::Lattice<float> lattice(shape, quick_network());
  lattice.start([&](Index y, float* row) { std::copy_n(stimulus.row(y), shape.columns, row); }, {});
  Image<std::uint8_t> fired(shape, steps);
  lattice.run(steps, [&](Index step, Index y, Index x, std::span<const std::uint8_t> pulses) {
    const std::uint8_t* before = step > 0 ? fired.row(y, step - 1) + x : pulses.data();
    std::transform(pulses.begin(), pulses.end(), before, fired.row(y, step) + x, std::bit_or{});
  });
  return fired;
}

/// The number of steps by which each neuron has fired, or NaN where there is none.
void count_steps(Image<std::uint8_t> fired, const Plane& stimulus, float* out) {
  const Index count = area(fired.shape());
  std::uint8_t* total = fired.row(0);
  for (Index step = 1; step < steps; ++step)
    std::transform(total, total + count, fired.row(0, step), total, std::plus<std::uint8_t>{});
  std::transform(total, total + count, stimulus.data, out,
                 [](float steps_fired, float value) { return steps_fired + 0 * value; });
}

/// Adds the features of `cells` to the `place` in the map that is theirs.
void add_tile(const RowReader<float>& image, Index cell, const Rect& cells, const Rect& place,
              Image<float>& map) {
  const Index pool = pool_of(cell);
  const auto neurons_of = [pool](const Rect& part) {
    return Rect{part.top * pool, part.left * pool, part.rows * pool, part.columns * pool};
  };
  const auto add = [&](const ImageView& channels, Index first, float weight) {
    const RowReader<float> reader(channels, Bands::separate);
    Buffer<float> scratch(place.columns);
    for (Index channel = 0; channel < channels.bands; ++channel) {
      for (Index y = 0; y < place.rows; ++y) {
        const float* values = reader.view(channel, y, 0, place.columns, scratch.data());
        float* out = &map(place.top + y, place.left, first + channel);
        for (Index x = 0; x < place.columns; ++x) out[x] += weight * values[x];
      }
    }
  };
  const Rect stepped = neurons_of(cells.grown(gradient_halo)).grown(steps - 1);
  const auto within = [&](const ImageView& plane, const Rect& part) {
    return crop(plane, neurons_of(part).moved(-stepped.top, -stepped.left));
  };

  Image<float> earliness(stepped.shape(), image.channels());
  for (Index band = 0; band < image.channels(); ++band) {
    const Plane stimulus = stimuli(image, band, cell, stepped);
    Image<std::uint8_t> fired = fired_so_far(stimulus);
    ImageView chosen = within(fired, cells);
    chosen.data = static_cast<const std::uint8_t*>(chosen.data) + first_region * chosen.band_stride;
    chosen.bands = regions;
    add(shrink({chosen, Bands::separate}, pool, whole(cells.shape())), map.bands() - regions,
        region_weight / static_cast<float>(image.channels()));
    count_steps(std::move(fired), stimulus, earliness.row(0, band));
  }
  const GradientMap edges({within(earliness, cells.grown(gradient_halo)), Bands::separate}, pool,
                          whole(cells.shape()).moved(gradient_halo, gradient_halo));
  add(edges.view(), 0, 1);
}

}  // namespace

Index pulse_channels(Index image_channels, Index cell) {
  return gradient_channels(image_channels, cell) + regions;
}

Index pulse_halo(Index cell) {
  // A pulse travels one neuron in each step but the first, and a rise takes in one more.
  return gradient_halo + ceil_div(steps, pool_of(cell)) + surround_cells;
}

double pulse_cost(Index cell) {
  return gradient_cost(cell) + 4 * static_cast<double>(pool_of(cell) * pool_of(cell));
}

Image<float> pulse_map(const RowReader<float>& image, Index cell, const Rect& cells) {
  Image<float> map(cells.shape(), pulse_channels(image.channels(), cell), 0);
  const Index side = tile_neurons / pool_of(cell);
  const Partition tiles = Partition::even(cells, {side, side});
  parallel_for(tiles.size(), [&](Index i) {
    add_tile(image, cell, tiles[i], tiles[i].moved(-cells.top, -cells.left), map);
  });
  return map;
}

}  // namespace corrfilt
