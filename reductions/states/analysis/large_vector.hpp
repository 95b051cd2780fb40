// A vector with an entry for each state, or more.
//
// Once it is large it lies in fresh huge pages. On the heap, each of its pages would take a fault, and after
// a helper has been forked also a copy, which together cost as much as the analysis.
#pragma once

#include <sys/mman.h>

#include <memory>
#include <new>
#include <vector>

#include "runtime/vocabulary/bytes.hpp"

namespace heddle::states {

template <typename T>
struct HugePageAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): the standard's name.

  static constexpr std::size_t kHugePage = std::size_t{2} << 20;
  static constexpr std::size_t kLeastLarge = kHugePage / 4 / sizeof(T);

  static T* allocate(std::size_t count) {
    if (count < kLeastLarge) return std::allocator<T>().allocate(count);
    void* data = mmap(nullptr, bytesFor(count), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) throw std::bad_alloc();
    madvise(data, bytesFor(count), MADV_HUGEPAGE);
    return static_cast<T*>(data);
  }
  static void deallocate(T* data, std::size_t count) {
    count < kLeastLarge ? std::allocator<T>().deallocate(data, count) : void(munmap(data, bytesFor(count)));
  }
  static std::size_t bytesFor(std::size_t count) { return alignUp(count * sizeof(T), kHugePage); }

  bool operator==(const HugePageAllocator&) const = default;
};

template <typename T>
using LargeVector = std::vector<T, HugePageAllocator<T>>;

}  // namespace heddle::states
