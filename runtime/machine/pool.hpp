// A stack of trivial values whose elements never move.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle {

/// Address space that takes memory only where it is touched.
void* reserveAddresses(std::size_t bytes);

/// Maps at least `bytes` at `data`, which is chosen now if it is null. Returns how many are mapped then.
std::size_t growPool(void*& data, std::size_t mapped, std::size_t bytes);

template <typename T>
class Pool {
 public:
  T* extend(std::size_t count) {
    if (size_ + count > capacity_) [[unlikely]]
      grow(size_ + count);
    T* first = data_ + size_;
    size_ += count;
    return first;
  }
  T& push(const T& value) { return *extend(1) = value; }
  void pop() { --size_; }
  void truncate(std::size_t size) { size_ = size; }

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(size_); }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T& operator[](std::size_t index) const { return data_[index]; }
  [[nodiscard]] T& back() const { return data_[size_ - 1]; }
  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + size_; }

 private:
  [[gnu::noinline]] void grow(std::size_t count) {
    static_assert(sizeof(T) <= 4096, "the capacity must tell how many pages are mapped");
    void* data = data_;
    capacity_ = growPool(data, capacity_ * sizeof(T), count * sizeof(T)) / sizeof(T);
    data_ = static_cast<T*>(data);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace heddle
