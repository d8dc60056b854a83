#pragma once

#include <algorithm>
#include <corrfilt/image.hpp>
#include <cstddef>
#include <memory>

namespace corrfilt {

namespace detail {

struct ReturnToPool {
  std::size_t bytes = 0;
  void operator()(void* memory) const noexcept;
};

using PooledMemory = std::unique_ptr<void, ReturnToPool>;
PooledMemory take_from_pool(std::size_t bytes);

}  // namespace detail

/// Call it before large, fresh memory is touched: it then takes 512 times fewer page faults.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// How far ahead to fetch when going down short rows.
constexpr Index prefetch_rows = 3;

inline void prefetch_bytes(const void* start, Index bytes) {
  for (Index offset = 0; offset < bytes; offset += 64) {
    __builtin_prefetch(static_cast<const char*>(start) + offset);
    asm volatile("");  // GCC takes a function that only prefetches for idle, and drops its calls.
  }
}

/// Working memory, aligned for any vector and for FFTW. Each thread keeps a bounded stock of it,
/// because fresh pages cost more than the arithmetic done on them.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index count)
      : memory_(detail::take_from_pool(static_cast<std::size_t>(count) * sizeof(T))) {}
  Buffer(Index count, T value) : Buffer(count) { std::fill_n(data(), count, value); }

  [[nodiscard]] T* data() { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.get()); }
  T& operator[](Index index) { return data()[index]; }
  const T& operator[](Index index) const { return data()[index]; }

 private:
  detail::PooledMemory memory_;
};

}  // namespace corrfilt
