#include "core/buffer.hpp"

#include <array>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace corrfilt::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t stock_bytes = std::size_t{48} << 20;
constexpr std::size_t stock_blocks = 64;

struct Block {
  void* memory = nullptr;
  std::size_t bytes = 0;
};

std::align_val_t alignment(std::size_t bytes) {
  return std::align_val_t{bytes >= huge_page ? huge_page : cache_line};
}

Block allocate(std::size_t bytes) {
  void* memory = ::operator new(bytes, alignment(bytes));
  prefer_huge_pages(memory, bytes);
  return {memory, bytes};
}

void release(Block block) { ::operator delete(block.memory, alignment(block.bytes)); }

// A static model can outlive the main thread's stock.
thread_local bool stock_is_gone = false;

/// Free blocks, oldest first.
class Stock {
 public:
  Stock() = default;
  Stock(const Stock&) = delete;
  Stock& operator=(const Stock&) = delete;
  ~Stock() {
    while (count_ > 0) release(remove(0));
    stock_is_gone = true;
  }

  Block take(std::size_t bytes) {
    for (std::size_t i = count_; i-- > 0;) {
      if (blocks_[i].bytes >= bytes && blocks_[i].bytes <= bytes + bytes / 4) return remove(i);
    }
    return allocate(bytes);
  }

  void put(Block block) {
    while (count_ == stock_blocks || bytes_ + block.bytes > stock_bytes) release(remove(0));
    blocks_[count_++] = block;
    bytes_ += block.bytes;
  }

 private:
  Block remove(std::size_t index) {
    const Block block = blocks_[index];
    std::copy(blocks_.begin() + index + 1, blocks_.begin() + count_, blocks_.begin() + index);
    --count_;
    bytes_ -= block.bytes;
    return block;
  }

  std::array<Block, stock_blocks> blocks_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

// AddressSanitizer finds overruns only in blocks of the size asked for.
#ifdef __SANITIZE_ADDRESS__
constexpr bool keep_stock = false;
#elif defined(__has_feature)
constexpr bool keep_stock = !__has_feature(address_sanitizer);
#else
constexpr bool keep_stock = true;
#endif

thread_local Stock stock;

}  // namespace

PooledMemory take_from_pool(std::size_t bytes) {
  const Block block = stock_is_gone ? allocate(bytes) : stock.take(bytes);
  return {block.memory, ReturnToPool{block.bytes}};
}

void ReturnToPool::operator()(void* memory) const noexcept {
  if (!keep_stock || stock_is_gone || bytes > stock_bytes) {
    release({memory, bytes});
  } else {
    stock.put({memory, bytes});
  }
}

}  // namespace corrfilt::detail

void corrfilt::prefer_huge_pages([[maybe_unused]] void* memory,
                                 [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  if (std::align(detail::huge_page, detail::huge_page, memory, bytes) != nullptr)
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}
