#include "base/buffer.h"

#include <cstring>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace bocage {
namespace {

constexpr std::align_val_t kCacheLine{64};

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__)
constexpr size_t kSmallestMapping = size_t{1} << 20;
constexpr size_t kSmallestScratchMapping = size_t{1} << 18;

void* map_pages(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, bytes, MADV_HUGEPAGE);  // rows are visited in scattered order
  return pages;
}

void unmap_pages(void* pages, size_t bytes) { munmap(pages, bytes); }
#else
constexpr size_t kSmallestMapping = ~size_t{0}, kSmallestScratchMapping = ~size_t{0};

void* map_pages(size_t) { throw std::bad_alloc(); }

void unmap_pages(void*, size_t) {}
#endif

}  // namespace

std::unique_ptr<void, FreeBytes> allocate_zeroed(size_t bytes) {
  if (bytes >= kSmallestMapping) return {map_pages(bytes), FreeBytes{bytes}};
  return {std::memset(::operator new(bytes, kCacheLine), 0, bytes), FreeBytes{bytes}};
}

void FreeBytes::operator()(void* memory) const {
  bytes >= kSmallestMapping ? unmap_pages(memory, bytes) : ::operator delete(memory, kCacheLine);
}

void* allocate_scratch(size_t bytes) {
  return bytes >= kSmallestScratchMapping ? map_pages(bytes) : ::operator new(bytes);
}

void free_scratch(void* memory, size_t bytes) {
  bytes >= kSmallestScratchMapping ? unmap_pages(memory, bytes) : ::operator delete(memory);
}

}  // namespace bocage
