// Room for a record of each event. Unlike a vector, it takes memory only where it has been written, and a
// large one grows without being copied.
#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <type_traits>

namespace heddle {

template <typename T>
class GrowingArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  /// Only these first elements are initialised.
  explicit GrowingArray(std::size_t capacity) {
    reserve(capacity);
    std::uninitialized_value_construct_n(data(), capacity);
  }

  GrowingArray(const GrowingArray& other) { *this = other; }
  GrowingArray& operator=(const GrowingArray& other) {
    reserve(other.capacity_);
    std::memmove(data(), other.data(), capacity_ * sizeof(T));
    return *this;
  }

  void reserve(std::size_t capacity) {
    void* grown = std::realloc(data(), capacity * sizeof(T));
    if (grown == nullptr) throw std::bad_alloc();
    static_cast<void>(data_.release());
    data_.reset(static_cast<T*>(grown));
    capacity_ = capacity;
  }

  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] T* data() { return data_.get(); }
  [[nodiscard]] const T* data() const { return data_.get(); }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }

 private:
  struct Free {
    void operator()(T* elements) const { std::free(elements); }
  };

  std::unique_ptr<T, Free> data_;
  std::size_t capacity_ = 0;
};

}  // namespace heddle
