#include "correlation/kernels.hpp"

#include "correlation/complex_vectors.hpp"

namespace corrfilt {
namespace {

/// Takes a level away, and keeps an Extent in registers meanwhile.
template <class T>
class Centring {
 public:
  Centring(T level, Extent<T>& extent)
      : level_(level),
        extent_(extent),
        magnitude_(load(extent.magnitude)),
        gaps_(load(extent.gaps)) {}
  Centring(const Centring&) = delete;
  Centring& operator=(const Centring&) = delete;
  ~Centring() {
    store(extent_.magnitude, magnitude_);
    store(extent_.gaps, gaps_);
  }

  Vector<T> operator()(const T* pixels) {
    const Vector<T> centred = load(pixels) - level_;
    const Vector<T> size = absolute(centred);
    const auto is_data = size <= largest_pixel<T>;
    magnitude_ = larger(is_data ? size : Vector<T>{}, magnitude_);
    gaps_ = is_data ? gaps_ : splat(T{1});
    return is_data ? centred : Vector<T>{};
  }

 private:
  T level_;
  Extent<T>& extent_;
  Vector<T> magnitude_;
  Vector<T> gaps_;
};

template <class T>
void centre(const T* row, T level, Index count, T* out, Extent<T>& extent) {
  Centring<T> centred(level, extent);
  for (Index x = 0; x < count; x += lanes<T>) store(out + x, centred(row + x));
}

template <class T>
void centre_pair(const T* const* rows, const T* levels, Index count, T* out, Extent<T>* extents) {
  constexpr int n = lanes<T>;
  const T* const first = rows[0];
  const T* const second = rows[1];
  Centring<T> real(levels[0], extents[0]);
  Centring<T> imaginary(levels[1], extents[1]);
  for (Index x = 0; x < count; x += n) {
    const Vector<T> a = real(first + x);
    const Vector<T> b = imaginary(second + x);
    store(out + 2 * x, permute<[](int i) { return i / 2 + i % 2 * n; }>(a, b));
    store(out + 2 * x + n, permute<[](int i) { return n / 2 + i / 2 + i % 2 * n; }>(a, b));
  }
}

template <class T>
[[gnu::flatten]] void split_pair(const T* pairs, const T* addends, Index count, T* const* rows) {
  T* const first = rows[0];
  T* const second = rows[1];
  const T first_addend = addends[0];
  const T second_addend = addends[1];
  for (Index x = 0; x < count; x += lanes<T>) {
    const Vector<T> values[] = {load(pairs + 2 * x), load(pairs + 2 * x + lanes<T>)};
    store(first + x, every<2, 0>(values) + first_addend);
    store(second + x, every<2, 1>(values) + second_addend);
  }
}

template <class T>
[[gnu::flatten]] void transpose(const T* in, Index in_stride, Index rows, Index columns, T* out,
                                Index out_stride) {
  constexpr int side = lanes<T> / 2;
  for (Index y = 0; y < rows; y += side) {
    for (Index x = 0; x < columns; x += side) {
      Vector<T> block[side];
      unrolled<side>([&]<int Row> { block[Row] = load(in + 2 * ((y + Row) * in_stride + x)); });
      transpose_square<2>(block);
      unrolled<side>([&]<int Row> { store(out + 2 * ((x + Row) * out_stride + y), block[Row]); });
    }
  }
}

template <class T, bool Mirrored, bool Single>
[[gnu::flatten]] void multiply_as(const SpectralLines<T> job, T* out) {
  using V = Vector<T>;
  constexpr int n = lanes<T>;
  // A large bank streams from memory, and is fetched this many lines ahead.
  constexpr Index ahead = 8;
  const Index channels = Single ? 1 : job.channels;
  const Index filter_step = Mirrored ? -job.line_stride : job.line_stride;
  for (Index line = 0; line < job.lines; ++line, out += job.line_stride) {
    for (Index x = 0; x < 2 * job.length; x += n) {
      const T* values = job.spectrum + line * job.line_stride + x;
      const T* filter =
          job.filter + line * filter_step + (Mirrored ? 2 * job.length + 2 - n - x : x);
      Products<V> products;
      for (Index channel = 0; channel < channels; ++channel) {
        const T* factors = filter + channel * job.filter_stride;
        if constexpr (!Mirrored) __builtin_prefetch(factors + ahead * filter_step, 0, 2);
        const V value = load(values + channel * job.spectrum_stride);
        products.add(Mirrored ? reversed(value) : value, load(factors));
      }
      const V total = Mirrored ? reversed(products.plain_total()) : products.total();
      store(out + x, job.add ? total + load(out + x) : total);
    }
  }
}

template <class T>
void multiply(const SpectralLines<T>& job, T* out) {
  constexpr decltype(&multiply_as<T, false, false>) variants[2][2] = {
      {multiply_as<T, false, false>, multiply_as<T, false, true>},
      {multiply_as<T, true, false>, multiply_as<T, true, true>}};
  variants[job.mirrored][job.channels == 1](job, out);
}

template <class T>
struct DirectJob {
  Index stride;
  const T* kernel;
  Index kernel_rows;
  Index kernel_columns;
  Index out_stride;
  bool add;
};

/// A block of results that stays in registers. Each pixel vector that is loaded serves every row
/// of the block that it touches, since loads, mostly unaligned, are what limits the speed.
template <class T, int Rows, int Vectors>
inline void direct_block(const DirectJob<T>& job, const T* pixels, T* out) {
  constexpr Index n = lanes<T>;
  Vector<T> totals[Rows][Vectors] = {};
  const auto add_pixel_row = [&]<int First, int Last>(Index y) {
    const T* row = pixels + y * job.stride;
    const T* weights = job.kernel + y * job.kernel_columns;
    for (Index j = 0; j < job.kernel_columns; ++j) {
      Vector<T> values[Vectors];
      unrolled<Vectors>([&]<int V> { values[V] = load(row + j + V * n); });
      unrolled<Last - First + 1>([&]<int Step> {
        const T weight = weights[j - (First + Step) * job.kernel_columns];
        unrolled<Vectors>([&]<int V> { totals[First + Step][V] += weight * values[V]; });
      });
    }
  };
  unrolled<Rows - 1>([&]<int Y> { add_pixel_row.template operator()<0, Y>(Y); });
  for (Index y = Rows - 1; y < job.kernel_rows; ++y) {
    add_pixel_row.template operator()<0, Rows - 1>(y);
  }
  unrolled<Rows - 1>(
      [&]<int Y> { add_pixel_row.template operator()<Y + 1, Rows - 1>(job.kernel_rows + Y); });

  unrolled<Rows * Vectors>([&]<int I> {
    T* to = out + I / Vectors * job.out_stride + I % Vectors * n;
    const Vector<T> total = totals[I / Vectors][I % Vectors];
    store(to, job.add ? total + load(to) : total);
  });
}

template <class T, int Rows>
[[gnu::flatten]] void direct_rows(const DirectJob<T> job, const T* pixels, T* out) {
  constexpr int widest = vector_bytes == 64 ? 4 : 2;
  constexpr Index n = lanes<T>;
  Index x = 0;
  for (; x + widest * n <= job.out_stride; x += widest * n) {
    direct_block<T, Rows, widest>(job, pixels + x, out + x);
  }
  unrolled<widest - 1>([&]<int Less> {
    if (job.out_stride - x == (Less + 1) * n) {
      direct_block<T, Rows, Less + 1>(job, pixels + x, out + x);
    }
  });
}

template <class T>
void correlate_directly(const T* pixels, Index stride, const T* kernel, Index kernel_rows,
                        Index kernel_columns, Index rows, Index count, bool add, T* out) {
  const DirectJob<T> job{stride, kernel, kernel_rows, kernel_columns, count, add};
  constexpr int tallest = 4;
  Index y = 0;
  if (kernel_rows >= tallest - 1) {
    for (; y + tallest <= rows; y += tallest) {
      direct_rows<T, tallest>(job, pixels + y * stride, out + y * count);
    }
  }
  for (; y < rows; ++y) direct_rows<T, 1>(job, pixels + y * stride, out + y * count);
}

template <class T>
constexpr CorrelationKernels<T> table_of = {
    .centre = centre<T>,
    .centre_pair = centre_pair<T>,
    .split_pair = split_pair<T>,
    .transpose = transpose<T>,
    .multiply = multiply<T>,
    .correlate_directly = correlate_directly<T>,
};

}  // namespace

void load_kernels(CorrelationKernels<float>& table, ThisTarget) { table = table_of<float>; }
void load_kernels(CorrelationKernels<double>& table, ThisTarget) { table = table_of<double>; }

}  // namespace corrfilt
