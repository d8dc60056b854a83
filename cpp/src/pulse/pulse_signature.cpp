#include "archive/container.hpp"
#include "archive/files.hpp"
#include "core/errors.hpp"
#include "image/row_reader.hpp"
#include "pulse/model_file.hpp"
#include "pulse/network.hpp"
#include "pulse/signatures.hpp"

namespace corrfilt {

struct PulseSignature::State : pulse::Learned {
  static PulseSignature restore(pulse::Saved saved) {
    PulseSignature restored(std::move(saved.options));
    restored.metadata = std::move(saved.metadata);
    restored.state_ = std::make_shared<const State>(State{std::move(saved.learned)});
    return restored;
  }
};

const PulseSignature::State& PulseSignature::state() const {
  require(is_fitted(), "the pulse signatures are not trained; call fit first");
  return *state_;
}

PulseSignature& PulseSignature::fit(std::span<const ImageView> images,
                                    std::span<const std::string> labels) {
  const pulse::Options& pulses = options_.pulses;
  pulse::check(options_);
  require(!images.empty(), "there are no images but there must be at least one");
  if (!labels.empty()) require_labels(labels, images.size());
  for (Index i = 0; i < std::ssize(images); ++i) require_pixels(images[i], pulse::image_name(i));
  State learned;
  learned.scaling =
      pulses.data_range ? pulse::Scaling{pulses.data_range} : pulse::learn_scaling(images);
  if (labels.empty()) {
    // One step is enough to check them.
    pulse::signatures(images, {options_.kind, {pulses.network, 1}, options_.grid}, learned.scaling,
                      pulse::Gaps::nowhere);
  } else {
    learned.gallery = {pulse::signatures(images, options_, learned.scaling, pulse::Gaps::nowhere),
                       labels};
    learned.calibration = learned.gallery.calibrate();
  }
  state_ = std::make_shared<const State>(std::move(learned));
  return *this;
}

Image<double> PulseSignature::transform(std::span<const ImageView> images) const {
  return pulse::signatures(images, options_, state().scaling, pulse::Gaps::within_parts);
}

std::vector<SignatureMatch> PulseSignature::classify(std::span<const ImageView> images,
                                                     const Rejection& rejection) const {
  require(!enrolled().empty(), "the model knows no classes; give labels to fit");
  const double least = threshold(rejection);
  std::vector<SignatureMatch> matches = state().gallery.match(transform(images));
  for (SignatureMatch& match : matches) match.known = match.score >= least;
  return matches;
}

double PulseSignature::threshold(const Rejection& rejection) const {
  return state().calibration.threshold(rejection);
}

pulse::Range PulseSignature::data_range() const {
  return state().scaling.range.value_or(pulse::Range{});
}

const std::vector<std::string>& PulseSignature::classes() const { return state().gallery.classes; }
const std::vector<std::size_t>& PulseSignature::enrolled() const { return state().gallery.labels; }
const Image<double>& PulseSignature::signatures() const { return state().gallery.signatures; }

std::optional<double> PulseSignature::validation_accuracy() const {
  return state().calibration.accuracy;
}

std::string PulseSignature::to_bytes() const { return encode(state(), options_, metadata); }

PulseSignature PulseSignature::from_bytes(std::string_view bytes) {
  return State::restore(pulse::decode(bytes, "the model"));
}

void PulseSignature::save(const std::filesystem::path& path) const {
  write_file_atomically(path, to_bytes());
}

PulseSignature PulseSignature::load(const std::filesystem::path& path) {
  return State::restore(pulse::decode(archive::read(path), path.string()));
}

}  // namespace corrfilt
