#pragma once

#include <cstddef>
#include <cstdint>

// Each part keeps its hot loops in *kernels.cpp, which the build compiles once per instruction
// set. That file fills a table of function pointers, and kernels<Table>() picks one at run time.

namespace corrfilt {

using Index = std::ptrdiff_t;

/// Rows handed to kernels are padded to a multiple of this, the most floats in any vector.
constexpr Index row_padding = 16;

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

InstructionSet active_instruction_set();

template <InstructionSet>
struct Target {};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define CORRFILT_DECLARE_KERNELS(Table)                        \
  void load_kernels(Table&, Target<InstructionSet::baseline>); \
  void load_kernels(Table&, Target<InstructionSet::avx2>);     \
  void load_kernels(Table&, Target<InstructionSet::avx512>)
// NOLINTEND(bugprone-macro-parentheses)

template <class Table>
const Table& kernels() {
  static const Table table = [] {
    Table loaded{};
    load_kernels(loaded, Target<InstructionSet::baseline>{});
#ifdef CORRFILT_X86_KERNELS
    if (active_instruction_set() == InstructionSet::avx2) {
      load_kernels(loaded, Target<InstructionSet::avx2>{});
    } else if (active_instruction_set() == InstructionSet::avx512) {
      load_kernels(loaded, Target<InstructionSet::avx512>{});
    }
#endif
    return loaded;
  }();
  return table;
}

}  // namespace corrfilt
