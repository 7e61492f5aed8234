// Packing plain values for an allgather. All ranks run the same build, so bytes need no format.
#pragma once

#include "comm/collective.h"

namespace bocage {

class MessageWriter {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (write(values), ...);
  }

  const Bytes& bytes() const { return bytes_; }

 private:
  template <class T>
  void write(const T& value) {
    append(std::as_bytes(std::span(&value, 1)));
  }

  template <class T, class Allocator>
  void write(const std::vector<T, Allocator>& values) {
    write(values.size());
    append(std::as_bytes(std::span(values)));
  }

  void append(std::span<const std::byte> part) {
    const size_t start = bytes_.size();
    bytes_.resize(start + part.size());
    std::copy(part.begin(), part.end(), bytes_.begin() + std::ptrdiff_t(start));
  }

  Bytes bytes_;
};

class MessageReader {
 public:
  explicit MessageReader(std::span<const std::byte> bytes) : bytes_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (read(values), ...);
  }

 private:
  template <class T>
  void read(T& value) {
    take(std::as_writable_bytes(std::span(&value, 1)));
  }

  template <class T, class Allocator>
  void read(std::vector<T, Allocator>& values) {
    size_t size = 0;
    read(size);
    values.resize(size);
    take(std::as_writable_bytes(std::span(values)));
  }

  void take(std::span<std::byte> part) {
    std::copy_n(bytes_.begin(), part.size(), part.begin());
    bytes_ = bytes_.subspan(part.size());
  }

  std::span<const std::byte> bytes_;
};

}  // namespace bocage
