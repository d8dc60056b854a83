#include "pulse/lattice.hpp"

#include <limits>
#include <map>

#include "core/threads.hpp"

namespace corrfilt::pulse {
namespace {

/// So many bytes of each plane stay in the first cache from one step to the next,
constexpr Index run_bytes = 6 << 10;
/// and so many in the second while a front of several steps passes over them.
constexpr Index front_bytes = 128 << 10;
/// A slab of so many takes all its steps while it is in the third.
constexpr Index slab_bytes = 170 * run_bytes;
static_assert(run_bytes / sizeof(float) <= longest_run);

/// Threads meet, and an interrupt is heard, at least once in so many steps.
constexpr Index most_steps_apart = 64;
/// A seam takes at most one part in so many of a band's work, since a thread waits meanwhile.
constexpr Index band_per_seam = 16;
constexpr Index neurons_per_task = 1 << 15;
/// Planes that lay a multiple of the page apart would compete for the same sets of the cache.
constexpr Index stagger = 5 * block;

void add(Survey& total, const Survey& part) {
  total = {std::min(total.lowest, part.lowest), std::max(total.highest, part.highest),
           total.count + part.count, total.outside + part.outside};
}

}  // namespace

template <Real T>
Lattice<T>::Lattice(Shape shape, const Network& network)
    : shape_(shape),
      model_(network.model),
      stride_(shape.columns + network.kernel.columns() / 2),
      size_(round_up(shape.rows * stride_, block)),
      reach_(round_up(network.kernel.rows() / 2 * stride_ + network.kernel.columns() / 2, block)),
      bytes_(2 * size_ + 3 * reach_) {
  const Index plane = round_up(size_, 1024) + stagger;
  planes_ = Buffer<T>((model_ == Model::pcnn ? 4 : 3) * plane);
  neurons_ = {planes_.data(), &planes_[plane], &planes_[2 * plane],
              model_ == Model::pcnn ? &planes_[3 * plane] : nullptr};
  pulses_ = {&bytes_[reach_], &bytes_[size_ + 2 * reach_]};
  for (Index gap = 0; gap < 3; ++gap)
    std::fill_n(bytes_.data() + gap * (size_ + reach_), reach_, 0);
  wire(network.kernel);
  constants_ = {static_cast<T>(network.decay),
                static_cast<T>(network.threshold_decay),
                static_cast<T>(network.threshold_jump),
                static_cast<T>(network.initial_threshold),
                static_cast<T>(network.feeding_gain),
                static_cast<T>(network.linking_decay),
                static_cast<T>(network.linking_gain),
                static_cast<T>(network.linking_strength),
                std::ssize(weights_),
                weights_.data(),
                group_ends_.data(),
                offsets_.data()};
}

template <Real T>
void Lattice<T>::wire(const Image<double>& kernel) {
  std::map<T, std::vector<Index>> groups;
  for (Index y = 0; y < kernel.rows(); ++y) {
    for (Index x = 0; x < kernel.columns(); ++x) {
      if (const auto weight = static_cast<T>(kernel(y, x)); weight != 0)
        groups[weight].push_back((y - kernel.rows() / 2) * stride_ + x - kernel.columns() / 2);
    }
  }
  for (const auto& [weight, offsets] : groups) {
    weights_.push_back(weight);
    offsets_.insert(offsets_.end(), offsets.begin(), offsets.end());
    group_ends_.push_back(std::ssize(offsets_));
  }
}

template <Real T>
Survey Lattice<T>::start(const std::function<void(Index, T*)>& read, Range range) {
  const double nanoseconds = 2 * step_cost * static_cast<double>(size_);
  const Partition strips(whole(shape_), {ceil_div(neurons_per_task, stride_), shape_.columns});
  parallel_for(strips.size(), nanoseconds, [&](Index strip) {
    const Rect rows = strips[strip];
    for (Index y = rows.top; y < rows.bottom(); ++y) {
      T* row = neurons_.stimulus + y * stride_;
      read(y, row);
      std::fill(row + shape_.columns,
                y + 1 < shape_.rows ? row + stride_ : neurons_.stimulus + size_,
                std::numeric_limits<T>::quiet_NaN());
    }
  });
  std::vector<Survey> parts(ceil_div(size_, neurons_per_task));
  parallel_for(std::ssize(parts), nanoseconds, [&](Index part) {
    const Index begin = part * neurons_per_task;
    const Index end = std::min(begin + neurons_per_task, size_);
    std::fill(pulses_[1] + begin, pulses_[1] + end, 0);
    parts[part] = kernels<StepKernels<T>>().start(
        neurons_, static_cast<T>(range.low), static_cast<T>(range.high - range.low),
        constants_.threshold_decay * constants_.initial_threshold, begin, end);
  });
  Survey total = parts.front();
  for (const Survey& part : std::span(parts).subspan(1)) add(total, part);
  return total;
}

template <Real T>
std::vector<Index> Lattice<T>::run(Index steps, const SeePulses& see) {
  // Each thread steps a band, whose ends draw back as it goes. Then the seams catch up.
  const Index seam_per_step = 2 * std::max(reach_, block);
  const Index bands =
      std::clamp<Index>(size_ / std::max(neurons_per_task, seam_per_step), 1, available_threads());
  const Index length = size_ / bands / block * block;
  const Index depth =
      bands > 1
          ? std::clamp<Index>(length / std::max(reach_, block) / band_per_seam, 1, most_steps_apart)
          : most_steps_apart;
  std::vector<Index> totals(steps);
  for (Index first = 0; first < steps; first += depth) {
    const Index count = std::min(depth, steps - first);
    const auto sweep_all = [&](Index wedges, Index neurons, const auto& wedge_at) {
      Image<Index> counts({wedges, count});
      parallel_for(wedges, step_cost * static_cast<double>(neurons * count), [&](Index i) {
        std::array<Index, most_steps_apart> own{};
        sweep(wedge_at(i), first, std::span(own).first(count), see);
        std::copy_n(own.begin(), count, counts.row(i));
      });
      for (Index i = 0; i < wedges * count; ++i) totals[first + i % count] += counts.pixels()[i];
    };
    sweep_all(bands, size_, [&](Index band) {
      const bool is_last = band == bands - 1;
      return Wedge{band * length, band > 0 ? reach_ : 0, is_last ? size_ : (band + 1) * length,
                   is_last ? 0 : -reach_};
    });
    sweep_all(bands - 1, (bands - 1) * count * reach_, [&](Index seam) {
      return Wedge{(seam + 1) * length, -reach_, (seam + 1) * length, reach_};
    });
  }
  return totals;
}

template <Real T>
void Lattice<T>::sweep(const Wedge& wedge, Index first_step, std::span<Index> counts,
                       const SeePulses& see) {
  // Each step of a front trails the one before it by the neighbours' reach.
  constexpr Index run = run_bytes / sizeof(T);
  constexpr Index slab = slab_bytes / sizeof(T);
  const Index depth = std::max<Index>(front_bytes / Index{sizeof(T)} / std::max(reach_, block), 1);
  const Index steps = std::ssize(counts);
  const Index stop = wedge.end + (steps - 1) * (wedge.end_slope + reach_);
  const auto pass = [&](Index front, Index first, Index last) {
    for (Index k = first; k < last; ++k) {
      const Index begin = std::max(front - k * reach_, wedge.begin + k * wedge.begin_slope);
      const Index end = std::min(front + run - k * reach_, wedge.end + k * wedge.end_slope);
      if (begin < end) counts[k] += advance(first_step + k, begin, end, see);
    }
  };
  for (Index start = wedge.begin; start < stop; start += slab) {
    for (Index first = 0; first < steps; first += depth) {
      poll_interrupt();
      for (Index front = start; front < std::min(start + slab, stop); front += run)
        pass(front, first, std::min(first + depth, steps));
    }
  }
}

template <Real T>
Index Lattice<T>::advance(Index step, Index begin, Index end, const SeePulses& see) {
  std::uint8_t* pulses = pulses_[step % 2];
  const Index count = kernels<StepKernels<T>>().step[static_cast<int>(model_)](
      neurons_, constants_, pulses_[1 - step % 2], pulses, begin, end);
  if (!see) return count;
  for (Index y = begin / stride_; y < shape_.rows && y * stride_ < end; ++y) {
    const Index from = std::max(begin, y * stride_);
    const Index to = std::min(end, y * stride_ + shape_.columns);
    if (from < to) see(step, y, from - y * stride_, {pulses + from, pulses + to});
  }
  return count;
}

template class Lattice<float>;
template class Lattice<double>;

}  // namespace corrfilt::pulse
