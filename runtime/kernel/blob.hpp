// Immutable bytes, named by their hash.
//
// A name means the same in every process and owns nothing, so it may be the value of a location, or lie on a
// stack that a checkpoint copies. Nothing that owns memory may be alive there at a switch point.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace heddle::kernel {

template <typename T>
std::string_view bytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

struct Blob {
  std::uint64_t name = 0;  ///< 0 if there are no bytes, and never 1.

  static Blob of(std::string_view bytes);
  [[nodiscard]] std::string_view bytes() const;
  [[nodiscard]] std::size_t size() const { return bytes().size(); }
  [[nodiscard]] bool empty() const { return name == 0; }

  /// Bytes that are missing read as 0.
  template <typename T>
  [[nodiscard]] T as() const {
    T value{};
    bytes().copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }

  bool operator==(const Blob&) const = default;
};

/// Equal values must have equal bytes, so `T` has no padding.
template <typename T>
Blob blobOf(const T& value) {
  static_assert(std::has_unique_object_representations_v<T>);
  return Blob::of(bytesOf(value));
}

template <typename T>
struct List {
  Blob blob;

  static List of(std::span<const T> items) {
    static_assert(std::has_unique_object_representations_v<T>);
    return {Blob::of({reinterpret_cast<const char*>(items.data()), items.size_bytes()})};
  }
  [[nodiscard]] std::span<const T> items() const {
    const std::string_view bytes = blob.bytes();
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  [[nodiscard]] std::vector<T> copy() const { return {begin(), end()}; }
  [[nodiscard]] const T* begin() const { return items().data(); }
  [[nodiscard]] const T* end() const { return begin() + size(); }
  [[nodiscard]] std::size_t size() const { return items().size(); }
  [[nodiscard]] bool empty() const { return blob.empty(); }

  /// Calls `change(std::vector<T>&)`.
  template <typename Change>
  void edit(Change change) {
    std::vector<T> changed = copy();
    change(changed);
    *this = of(changed);
  }
  void push(const T& item) {
    edit([&](std::vector<T>& all) { all.push_back(item); });
  }
  T pop() {
    const T first = *begin();
    *this = of(items().subspan(1));
    return first;
  }
};

}  // namespace heddle::kernel
