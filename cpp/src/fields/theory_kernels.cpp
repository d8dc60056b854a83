#include "fields/kernels.hpp"
#include "fields/vector_math.hpp"

namespace corrfilt::fields {
namespace {

constexpr double pi = 3.14159265358979323846;

/// Of x^power in the series of the sine or the cosine.
constexpr double wave_coefficient(int power) {
  double value = power / 2 % 2 == 0 ? 1 : -1;
  for (int factor = 2; factor <= power; ++factor) value /= factor;
  return value;
}

/// Box and Muller's method on SplitMix64: 40 bits of each draw give the radius, and 24 the angle.
void draw_normal(std::uint64_t key, Index first_pair, Index pairs, double* out) {
  constexpr std::uint64_t golden = 0x9E3779B97F4A7C15;
  Bits state;
  for (int lane = 0; lane < n; ++lane)
    state[lane] = key + golden * static_cast<std::uint64_t>(first_pair + lane + 1);
  for (Index pair = 0; pair < pairs; pair += n, state += golden * n) {
    Bits bits = (state ^ state >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    bits ^= bits >> 31;
    const V uniform = as_reals(bits >> 24 << 12 | (bits_of_one + (1 << 11))) - 1;
    const V radius = square_root(-2 * logarithm(uniform));
    // The waves of a quarter of the angle need short series; two doublings follow.
    const V quarter = (as_reals(bits << 40 >> 12 | bits_of_one) - 1.5) * (pi / 2);
    const V square = quarter * quarter;
    const V sine =
        quarter * polynomial<8, [](int k) { return wave_coefficient(2 * k + 1); }>(square);
    const V cosine = polynomial<8, [](int k) { return wave_coefficient(2 * k); }>(square);
    const V half_sine = 2 * sine * cosine;
    const V half_cosine = 1 - 2 * sine * sine;
    const V first = radius * (1 - 2 * half_sine * half_sine);
    const V second = radius * (2 * half_sine * half_cosine);
    store(out + 2 * pair, permute<[](int i) { return i / 2 + i % 2 * n; }>(first, second));
    store(out + 2 * pair + n,
          permute<[](int i) { return (n + i) / 2 + i % 2 * n; }>(first, second));
  }
}

struct Complex {
  V real;
  V imaginary;

  Complex operator*(const Complex& other) const {
    return {real * other.real - imaginary * other.imaginary,
            real * other.imaginary + imaginary * other.real};
  }
};

void multiply_by_moments(const TheoryKernels::Turns& turns, double* reals, double* imaginaries,
                         Index repeats, Index count, double* products) {
  for (Index k = 0; k < count; ++k) {
    Complex total = {};
    for (Index j = 0; j < turns.count; j += n) {
      const Complex term = {load(reals + j), load(imaginaries + j)};
      total = {total.real + term.real, total.imaginary + term.imaginary};
      const Complex next = term * Complex{load(turns.cosines + j), load(turns.sines + j)};
      store(reals + j, next.real);
      store(imaginaries + j, next.imaginary);
    }
    const double real = sum_of_lanes(total.real);
    const double imaginary = sum_of_lanes(total.imaginary);
    for (Index i = 0; i < repeats; ++i) {
      const double before = products[2 * k];
      products[2 * k] = before * real - products[2 * k + 1] * imaginary;
      products[2 * k + 1] = before * imaginary + products[2 * k + 1] * real;
    }
  }
}

void sum_series(const TheoryKernels::Turns& turns, const double* coefficients, Index count,
                double* out) {
  constexpr int side_by_side = row_padding / n;
  for (Index j = 0; j < turns.count; j += row_padding) {
    Complex totals[side_by_side] = {};
    for (Index k = count; k-- > 0;) {
      unrolled<side_by_side>([&]<int I> {
        const Complex turned =
            totals[I] * Complex{load(turns.cosines + j + I * n), load(turns.sines + j + I * n)};
        totals[I] = {turned.real + coefficients[2 * k], turned.imaginary + coefficients[2 * k + 1]};
      });
    }
    unrolled<side_by_side>([&]<int I> { store(out + j + I * n, totals[I].real); });
  }
}

}  // namespace

void load_kernels(TheoryKernels& table, ThisTarget /*target*/) {
  table = {draw_normal, multiply_by_moments, sum_series};
}

}  // namespace corrfilt::fields
