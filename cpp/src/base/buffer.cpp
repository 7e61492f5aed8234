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
#define BOCAGE_MAP_PAGES
constexpr size_t kSmallestMapping = size_t{1} << 20;
#endif

}  // namespace

std::unique_ptr<void, FreeBytes> allocate_zeroed(size_t bytes) {
#ifdef BOCAGE_MAP_PAGES
  if (bytes >= kSmallestMapping) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    madvise(pages, bytes, MADV_HUGEPAGE);  // rows are visited in scattered order
    return {pages, FreeBytes{bytes}};
  }
#endif
  return {std::memset(::operator new(bytes, kCacheLine), 0, bytes), FreeBytes{bytes}};
}

void FreeBytes::operator()(void* memory) const {
#ifdef BOCAGE_MAP_PAGES
  if (bytes >= kSmallestMapping) {
    munmap(memory, bytes);
    return;
  }
#endif
  ::operator delete(memory, kCacheLine);
}

}  // namespace bocage
