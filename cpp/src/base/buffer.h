// Large arrays for kernels: zeroed, aligned, padded, and on huge pages where the system has them.
#pragma once

#include <memory>

#include "base/types.h"

namespace bocage {

/// A kernel may read or write this many bytes past the end of a Buffer, to finish a vector.
inline constexpr size_t kBufferPadding = 1024;

struct FreeBytes {
  size_t bytes = 0;
  void operator()(void* memory) const;
};

std::unique_ptr<void, FreeBytes> allocate_zeroed(size_t bytes);

/// For the large scratch arrays of a team's threads. malloc would keep each thread's share after it
/// is freed, so the memory of a fit would grow with its threads.
void* allocate_scratch(size_t bytes);
void free_scratch(void* memory, size_t bytes);

template <class T>
struct ScratchAllocator {
  using value_type = T;

  ScratchAllocator() = default;

  template <class Other>
  ScratchAllocator(const ScratchAllocator<Other>&) {}

  T* allocate(size_t count) { return static_cast<T*>(allocate_scratch(count * sizeof(T))); }

  void deallocate(T* memory, size_t count) { free_scratch(memory, count * sizeof(T)); }

  bool operator==(const ScratchAllocator&) const = default;
};

template <class T>
using ScratchVector = std::vector<T, ScratchAllocator<T>>;

/// Pages are touched by the thread that first uses them, so allocating is no serial pass.
template <class T>
class Buffer {
 public:
  Buffer() = default;

  explicit Buffer(size_t size)
      : memory_(allocate_zeroed(size * sizeof(T) + kBufferPadding)), size_(size) {}

  T* data() { return static_cast<T*>(memory_.get()); }

  const T* data() const { return static_cast<const T*>(memory_.get()); }

  size_t size() const { return size_; }

  bool empty() const { return size_ == 0; }

  T& operator[](size_t index) { return data()[index]; }

  const T& operator[](size_t index) const { return data()[index]; }

  std::span<T> span() { return {data(), size_}; }

  std::span<const T> span() const { return {data(), size_}; }

 private:
  std::unique_ptr<void, FreeBytes> memory_;
  size_t size_ = 0;
};

}  // namespace bocage
