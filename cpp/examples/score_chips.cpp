// Prints a score for each of some square 8-bit chips, which lie one after another in a raw file.
// It first trains a model of any kind, on two classes of half the chips each, or else loads one.

#include <algorithm>
#include <corrfilt/corrfilt.hpp>
#include <fstream>
#include <iostream>
#include <iterator>

namespace {

using Chips = std::vector<corrfilt::ImageView>;
using Path = std::filesystem::path;

void train(std::string_view kind, const Chips& chips, const Path& file) {
  std::vector<bool> is_second(chips.size(), true);
  std::vector<std::string> names(chips.size(), "second");
  std::fill_n(is_second.begin(), chips.size() / 2, false);
  std::fill_n(names.begin(), chips.size() / 2, "first");
  if (kind == "detector") corrfilt::Detector().fit(chips, names).save(file);
  if (kind == "classifier") corrfilt::FilterClassifier().fit(chips, names).save(file);
  if (kind == "eigenfaces") corrfilt::Eigenfaces().fit(chips, names).save(file);
  if (kind == "pulse") corrfilt::PulseSignature().fit(chips, names).save(file);
  if (kind == "qcf") corrfilt::QCF().fit(chips, is_second).save(file);
}

template <class Recognizer>
void print_best_scores(const Path& file, const Chips& chips) {
  for (const auto& answer : Recognizer::load(file).classify(chips))
    std::cout << answer.score << '\n';
}

void print_scores(const Path& file, const Chips& chips) {
  std::cout.precision(12);
  const std::string kind = corrfilt::model_kind(file);
  if (kind == "classifier") print_best_scores<corrfilt::FilterClassifier>(file, chips);
  if (kind == "eigenfaces") print_best_scores<corrfilt::Eigenfaces>(file, chips);
  if (kind == "pulse") print_best_scores<corrfilt::PulseSignature>(file, chips);
  if (kind == "qcf") {
    for (const double score : corrfilt::QCF::load(file).scores(chips)) std::cout << score << '\n';
  }
  if (kind == "detector") {
    const auto detector = corrfilt::Detector::load(file);
    for (const auto& chip : chips)
      std::cout << std::ranges::max(detector.score_map(chip).pixels()) << '\n';
  }
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 5) {
    std::cerr
        << "usage: score_chips load|detector|classifier|eigenfaces|pulse|qcf MODEL RAW SIDE\n";
    return 2;
  }
  std::ifstream raw(arguments[3], std::ios::binary);
  const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(raw), {});
  const corrfilt::Index side = std::max(1L, std::stol(arguments[4]));
  Chips chips;
  for (corrfilt::Index end = side * side; end <= std::ssize(bytes); end += side * side)
    chips.emplace_back(&bytes[end - side * side], side, side);
  train(arguments[1], chips, arguments[2]);
  print_scores(arguments[2], chips);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
