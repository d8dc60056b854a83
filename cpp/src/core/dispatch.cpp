#include "core/dispatch.hpp"

#include <algorithm>
#include <array>
#include <corrfilt/runtime.hpp>
#include <cstdlib>

#include "core/errors.hpp"

namespace corrfilt {
namespace {

constexpr std::array<std::string_view, 3> names = {"baseline", "avx2", "avx512"};

InstructionSet best_supported() {
#ifdef CORRFILT_X86_KERNELS
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    return InstructionSet::avx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

InstructionSet best_allowed() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): read once, and there is no other way.
  const char* name = std::getenv("CORRFILT_INSTRUCTION_SET");
  if (name == nullptr || *name == '\0') return InstructionSet::avx512;
  const auto* const match = std::ranges::find(names, name);
  require(match != names.end(), "CORRFILT_INSTRUCTION_SET is '", name,
          "' but must be baseline, avx2 or avx512");
  return static_cast<InstructionSet>(match - names.begin());
}

}  // namespace

InstructionSet active_instruction_set() {
  static const InstructionSet active = std::min(best_supported(), best_allowed());
  return active;
}

std::string_view instruction_set() {
  return names[static_cast<std::size_t>(active_instruction_set())];
}

std::string_view version() { return CORRFILT_VERSION; }

}  // namespace corrfilt
