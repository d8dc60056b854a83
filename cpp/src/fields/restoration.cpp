#include "fields/restoration.hpp"

#include <atomic>
#include <numeric>

#include "core/statistics.hpp"
#include "fields/axis.hpp"
#include "fields/band_mixing.hpp"
#include "fields/gaps.hpp"
#include "fields/likelihood.hpp"
#include "fields/local_variance.hpp"
#include "fields/wiener_filter.hpp"

namespace corrfilt::fields {
namespace {

constexpr int rounds_with_gaps = 4;
constexpr Index pieces_per_look = 32;
/// A colour camera mixes the noise of its bands, so each component has its own. The detectors of
/// more bands are taken to be independent.
constexpr Index most_colours = 3;
/// Noise below this, in data of a size near 1, is lost in rounding.
constexpr double least_noise = 1e-32;
/// The same for the local variance, which is found in float.
constexpr double least_adaptive_noise = 1e-12;
constexpr double most_noise = 1e12;
constexpr Index fewest_band_details = Index{1} << 14;
constexpr Index most_band_details = Index{1} << 16;
constexpr Index largest_small_plane = Index{1} << 18;

/// Leaves out the items for axes of length 1, as Samples does.
template <class Item>
std::vector<Item> squeezed(const std::vector<Item>& items, const Extents& shape) {
  std::vector<Item> kept;
  for (std::size_t axis = 0; axis < items.size(); ++axis) {
    if (shape[axis] > 1 || (axis == 0 && volume(shape) == 1)) kept.push_back(items[axis]);
  }
  return kept;
}

double snr_of(const ARField& field) {
  return std::clamp(field.moments().variance / std::max(field.moments().noise_variance, 1e-300),
                    1e-300, 1e300);
}

}  // namespace

template <Real T>
Restoration<T>::Restoration(const ArrayView& data, const DenoiseOptions& options)
    : options_(options) {
  require_samples(data);
  ArrayView channel = data;
  Index count = 1;
  Index stride = 0;
  if (options.channel_axis) {
    const Index axes = std::ssize(data.shape);
    require(axes > 1, "data has one axis but needs another beside channel_axis");
    require(*options.channel_axis >= -axes && *options.channel_axis < axes, "channel_axis is ",
            *options.channel_axis, " but data has ", axes, " axes");
    const Index axis = wrap(*options.channel_axis, axes);
    count = data.shape[axis];
    stride = data.strides[axis];
    require(count <= most_channels, "data has ", count, " channels along axis ", axis,
            " but may have at most ", most_channels);
    channel.shape.erase(channel.shape.begin() + axis);
    channel.strides.erase(channel.strides.begin() + axis);
  }
  orientation_ = Orientation(channel.shape);
  shape_ = channel.shape = orientation_.exchanged(channel.shape);
  channel.strides = orientation_.exchanged(channel.strides);

  const auto one_for_each = [](auto& values, Index wanted, const char* name, const char* items) {
    if (values.size() == 1) values.resize(wanted, values.front());
    require(values.empty() || std::ssize(values) == wanted, name, " has ", values.size(),
            " values but must have one, or one for each of the ", wanted, items);
  };
  one_for_each(options_.multiplicity, std::ssize(shape_), "multiplicity", " axes");
  one_for_each(options_.noise_variance, count, "noise_variance", " channels");
  for (const Index roots : options_.multiplicity) require_valid({0, roots});
  for (const double noise : options_.noise_variance) require_variance(noise, "noise_variance");
  options_.multiplicity = orientation_.exchanged(options_.multiplicity);
  multiplicity_ = squeezed(options_.multiplicity, shape_);

  for (Index index = 0; index < count; ++index) {
    channel.data = static_cast<const std::byte*>(data.data) + index * stride;
    views_.push_back(channel);
  }
}

template <Real T>
void Restoration<T>::survey(Index every) {
  channels_.clear();
  for (Index index = 0; index < std::ssize(views_); ++index) {
    Samples<T> samples(views_[index], options_.no_data);
    const auto seen = samples.survey(every);
    if (seen.count == 0) continue;
    const double mean = assumed_ ? assumed_->moments().mean : seen.mean;
    const double range =
        assumed_ ? std::max(seen.greatest - mean, mean - seen.least) : seen.greatest - seen.least;
    const T gain = unit_scale(static_cast<T>(range));
    samples.set_levels({static_cast<T>(mean), gain});
    std::optional<double> noise;
    if (!options_.noise_variance.empty())
      noise = std::min(options_.noise_variance[index] * gain * gain, most_noise);
    channels_.push_back({index, std::move(samples), seen, noise});
  }
}

template <Real T>
void Restoration<T>::assume(const ARField& field, double snr) {
  assumed_ = ARField(squeezed(orientation_.exchanged(field.axes()), shape_),
                     {field.moments().mean, snr, 1});
}

template <Real T>
bool Restoration<T>::filter_hopefully(const ARField& field, T* out) {
  survey(pieces_per_look);
  if (channels_.empty()) return false;
  const auto& [index, samples, seen, noise] = channels_.front();
  if (seen.gaps > 0 || seen.least == seen.greatest) return false;
  filter(samples, field, false, samples.levels(), out);
  std::atomic<bool> is_finite = true;
  samples.for_each_piece([&](Index start, Index /*count*/) {
    if (!std::isfinite(out[start])) is_finite = false;
  });
  return is_finite;
}

template <Real T>
bool Restoration<T>::has_gaps() const {
  return std::ranges::any_of(channels_,
                             [](const Channel& channel) { return channel.seen.gaps > 0; });
}

template <Real T>
ARField Restoration<T>::fit(const Samples<T>& noisy, std::optional<double> noise) const {
  if (assumed_) return *assumed_;
  if (noise) *noise *= coverage_.noise;
  const auto find_detail = [&] {
    std::optional<TypicalDetail> detail = typical_detail(noisy, channels_.front().samples);
    if (detail) {
      detail->value *= coverage_.noise;
      detail->upper_bound *= coverage_.noise;
    }
    return detail;
  };
  const ARField seen = most_likely_field(binned_power(noisy), noise, find_detail, multiplicity_);
  return ARField(seen.axes(), {.variance = seen.moments().variance / coverage_.signal,
                               .noise_variance = seen.moments().noise_variance / coverage_.noise});
}

template <Real T>
void Restoration<T>::filter(const Samples<T>& noisy, const ARField& field, bool adaptive,
                            Levels levels, T* out) const {
  const Extents& shape = noisy.shape();
  if (!adaptive || field.moments().noise_variance < least_adaptive_noise) {
    apply_wiener_filter(noisy, field.axes(), snr_of(field), levels, out);
    return;
  }
  Workspace<T> first(volume(shape));
  apply_wiener_filter(noisy, field.axes(), snr_of(field), {}, first.data());
  const Samples<T> estimate({first.data(), shape});
  adapt_to_local_variance(noisy, estimate, field.moments().noise_variance,
                          unevenness(first.data(), channels_.front().samples), levels, out);
}

template <Real T>
void Restoration<T>::restore_in_place(std::span<T* const> planes, bool adaptive) {
  const Extents& shape = channels_.front().samples.shape();
  const Index size = volume(shape);
  std::optional<double> noise = channels_.front().noise;
  if (planes.size() > 1) {
    BandMixing mixing = decorrelation(planes, size, band_noise_);
    if (noise || std::ssize(planes) > most_colours) noise = mixing.noise_variance;
    mix(mixing.to_components, planes, size);
    to_bands_ = std::move(mixing.to_bands);
  }

  // Small components are shared out whole. Large ones keep all threads busy, in less memory.
  const auto restore = [&](Index k) {
    const Samples<T> noisy({planes[k], shape});
    fields_[k] = fit(noisy, noise);
    Workspace<T> result(size);
    filter(noisy, fields_[k], adaptive, {}, result.data());
    noisy.for_each_piece([&](Index start, Index count) {
      std::copy_n(result.data() + start, count, planes[k] + start);
    });
  };
  fields_.assign(planes.size(), ARField({Axis{}}));
  parallel_for(std::ssize(planes), size <= largest_small_plane ? 1e9 : 0, restore);
  if (planes.size() > 1) mix(to_bands_, planes, size);
}

template <Real T>
void Restoration<T>::find_band_noise() {
  for (const Channel& channel : channels_) {
    if (channel.noise) band_noise_.push_back(*channel.noise);
  }
  if (!band_noise_.empty()) return;
  // They take no more memory than the data, or else little.
  const Index most = std::clamp(volume(shape_) / 4, fewest_band_details, most_band_details);
  std::vector<std::vector<double>> details(channels_.size());
  parallel_for(std::ssize(details),
               [&](Index band) { details[band] = finest_details(channels_[band].samples, most); });
  band_noise_ = unshared_noise(details);
}

template <Real T>
std::vector<T*> Restoration<T>::read_filled(T* out) {
  const Extents& shape = channels_.front().samples.shape();
  const Index size = volume(shape);
  Extents turns(shape.size());
  std::iota(turns.begin(), turns.end(), 0);
  // In the caller's order of axes, so that the order of work does not show.
  if (const auto moved = orientation_.moved_axis()) {
    const Index place = std::ranges::count_if(std::span(shape_).first(*moved),
                                              [](Index length) { return length > 1; });
    std::swap(turns[place], turns.back());
  }
  std::vector<T*> planes;
  coverage_ = {0, 0};
  for (const Channel& channel : channels_) {
    T* plane = planes.emplace_back(out + channel.index * size);
    channel.samples.for_each_piece(
        [&](Index start, Index count) { channel.samples.read(start, count, plane + start); });
    const auto share = 1 / static_cast<double>(channels_.size());
    coverage_.noise += share * static_cast<double>(channel.seen.count) / static_cast<double>(size);
    coverage_.signal += share * (channel.seen.gaps > 0 ? fill_gaps(plane, shape, turns) : 1);
  }
  return planes;
}

template <Real T>
void Restoration<T>::improve_fillings(std::span<T* const> planes) {
  for (int round = 1; round < rounds_with_gaps && has_gaps(); ++round) {
    restore_in_place(planes, false);
    for (std::size_t i = 0; i < planes.size(); ++i) {
      const Samples<T>& samples = channels_[i].samples;
      samples.for_each_piece([&](Index start, Index count) {
        Buffer<T> data(count);
        samples.read(start, count, data.data());
        T* values = planes[i] + start;
        for (Index x = 0; x < count; ++x) values[x] = std::isnan(data[x]) ? values[x] : data[x];
      });
    }
  }
}

template <Real T>
void Restoration<T>::finish(std::span<T* const> planes) const {
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const Samples<T>& samples = channels_[i].samples;
    samples.for_each_piece([&](Index start, Index count) {
      T* values = planes[i] + start;
      restore_levels(samples.levels(), values, count, values);
      if (channels_[i].seen.gaps == 0) return;
      Buffer<T> data(count);
      Buffer<T> given(count);
      samples.read(start, count, data.data());
      samples.read_as_given(start, count, given.data());
      for (Index x = 0; x < count; ++x) values[x] = std::isnan(data[x]) ? given[x] : values[x];
    });
  }
}

template <Real T>
ARField Restoration<T>::as_reported(const ARField& field, Levels levels) const {
  std::vector<Axis> axes(shape_.size());
  auto next = field.axes().begin();
  for (std::size_t k = 0; k < axes.size(); ++k) {
    if (!options_.multiplicity.empty()) axes[k].multiplicity = options_.multiplicity[k];
    if (shape_[k] > 1) axes[k] = *next++;
  }
  return ARField(orientation_.exchanged(axes),
                 {levels.offset, field.moments().variance / levels.gain / levels.gain,
                  field.moments().noise_variance / levels.gain / levels.gain});
}

template <Real T>
void Restoration<T>::restore(T* out) {
  if (assumed_ && filter_hopefully(*assumed_, out)) return;
  survey();
  std::erase_if(channels_, [&](const Channel& channel) {
    return !assumed_ &&
           (channel.seen.least == channel.seen.greatest || channel.noise.value_or(1) < least_noise);
  });
  for (Index index = 0; index < std::ssize(views_); ++index) {
    if (std::ranges::count(channels_, index, &Channel::index) > 0) continue;
    const Samples<T> unchanged(views_[index]);
    unchanged.for_each_piece([&](Index start, Index count) {
      unchanged.read_as_given(start, count, out + index * volume(shape_) + start);
    });
  }
  if (channels_.empty()) return;

  const Channel& first = channels_.front();
  if (channels_.size() > 1 || has_gaps()) {
    const std::vector<T*> planes = read_filled(out);
    if (planes.size() > 1) find_band_noise();
    improve_fillings(planes);
    restore_in_place(planes, options_.adaptive);
    finish(planes);
  } else {
    fields_ = {fit(first.samples, first.noise)};
    filter(first.samples, fields_.front(), options_.adaptive, first.samples.levels(),
           out + first.index * volume(shape_));
  }
}

template <Real T>
Denoised<T> Restoration<T>::denoised() {
  // If there is no room for the result, that shows before any work.
  Extents shape = orientation_.exchanged(shape_);
  if (options_.channel_axis) shape.insert(shape.begin(), std::ssize(views_));
  Denoised<T> result = {undefined_array<T>(shape),
                        {},
                        std::vector<double>(views_.size()),
                        std::vector<double>(views_.size())};
  T* out = result.data.values.data();
  restore(out);
  for (Index index = 0; index < std::ssize(views_); ++index)
    orientation_.restore(out + index * volume(shape_));
  if (!assumed_) report(result);
  return result;
}

template <Real T>
void Restoration<T>::report(Denoised<T>& result) const {
  for (Index k = 0; k < std::ssize(fields_); ++k) {
    const ARField& field = fields_[k];
    const double error = field.moments().variance * field.wiener_error(snr_of(field));
    double total_weight = 0;
    for (Index band = 0; band < std::ssize(channels_); ++band) {
      const Channel& channel = channels_[band];
      const double weight = std::pow(to_bands_(band, k) / channel.samples.levels().gain, 2);
      result.noise_variance[channel.index] += weight * field.moments().noise_variance;
      result.error_variance[channel.index] += weight * error;
      total_weight += weight;
    }
    result.fields.push_back(as_reported(field, channels_.size() == 1
                                                   ? channels_.front().samples.levels()
                                                   : Levels{0, 1 / std::sqrt(total_weight)}));
  }
}

template <Real T>
ARField Restoration<T>::field() {
  survey();
  require(!channels_.empty(), "data holds nothing but no-data, so there is nothing to fit");
  const Channel& channel = channels_.front();
  if (!has_gaps())
    return as_reported(fit(channel.samples, channel.noise), channel.samples.levels());
  Array<T> filled = undefined_array<T>(shape_);
  improve_fillings(read_filled(filled.values.data()));
  return as_reported(fit(Samples<T>(filled), channel.noise), channel.samples.levels());
}

template class Restoration<float>;
template class Restoration<double>;

}  // namespace corrfilt::fields
