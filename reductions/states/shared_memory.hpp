// Arrays that a worker and its helpers add to at once, without locks.
//
// Helpers are forked, so they have the worker's mappings at the same addresses. An array moves when it grows,
// so it grows only while the worker is alone.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "runtime/vocabulary/fingerprint.hpp"

namespace heddle::states {

/// Thrown when an array is full and may not grow. Nothing has been added to it.
struct OutOfRoom {};

/// What the arrays of one search have in common.
struct Sharing {
  bool isPossible = false;
  bool isActive = false;    ///< There may be helpers now.
  std::uint32_t forks = 0;  ///< Higher in a helper than in its worker.
};

/// Zeroed pages, which take memory once they are touched. Throws `std::bad_alloc`.
class Pages {
 public:
  Pages(std::size_t bytes, bool isShared);
  Pages(Pages&& other) noexcept : data_(std::exchange(other.data_, nullptr)), bytes_(other.bytes_) {}
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Pages();

  /// Maps the first `bytes` at once, which is cheaper than a fault for each page.
  void prefault(std::size_t bytes) const;

  template <typename T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_;
  std::size_t bytes_;
};

/// Of trivial values, which begin as zeroes.
template <typename T>
class SharedArray {
 public:
  /// While it is shared, a process claims `batch` elements at a time, so that it writes to cache lines of its
  /// own. Those that it never uses stay zeroes.
  explicit SharedArray(const Sharing& sharing, std::size_t batch = 0) : sharing_(sharing), batch_(batch) {}

  /// Returns the index of the first of `count` new elements. It is at least `lowest`, which `size()` must be.
  std::uint32_t extend(std::size_t count, std::size_t lowest = 0) {
    if (!sharing_.isActive) {
      const std::size_t first = size();
      if (first + count > capacity_) reserve(2 * (first + count));
      header().size.store(first + count, std::memory_order_relaxed);
      return first;
    }
    if (claim_.forks != sharing_.forks || claim_.next < lowest || claim_.next + count > claim_.end)
      claim(std::max(count, batch_));
    return std::exchange(claim_.next, claim_.next + count);
  }
  std::uint32_t append(std::span<const T> values) {
    const std::uint32_t first = extend(values.size());
    std::ranges::copy(values, data() + first);
    return first;
  }

  void reserve(std::size_t capacity) {
    if (capacity <= capacity_) return;
    Pages larger(sizeof(Header) + capacity * sizeof(T), sharing_.isPossible);
    larger.prefault(sizeof(Header) + bytes());
    std::memcpy(larger.as<char>(), pages_.as<char>(), sizeof(Header) + size() * sizeof(T));
    pages_ = std::move(larger);
    capacity_ = capacity;
  }
  /// Call before it is shared. Room costs only addresses, and to run out of it stops every process.
  void makeRoom(std::size_t least = kLeastSharedBytes / sizeof(T)) {
    const std::size_t needed = std::max<std::size_t>(size(), header().wanted.load(std::memory_order_relaxed));
    if (capacity_ < std::max(needed, least)) reserve(std::max(4 * needed, least));
  }

  [[nodiscard]] std::uint32_t size() const { return header().size.load(std::memory_order_relaxed); }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::size_t bytes() const { return size() * sizeof(T); }
  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(&header() + 1); }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  static constexpr std::size_t kLeastSharedBytes = 4 << 20;

  struct alignas(64) Header {
    std::atomic<std::size_t> size;
    std::atomic<std::size_t> wanted;  ///< By the last `extend` that found no room.
  };

  struct Claim {
    std::size_t next = 0, end = 0;
    std::uint32_t forks = 0;  ///< A helper has a copy of the worker's, which it may not use.
  };

  [[nodiscard]] Header& header() const { return *pages_.as<Header>(); }

  void claim(std::size_t count) {
    std::size_t first = size();
    do {
      if (first + count > capacity_) {
        header().wanted.store(first + count, std::memory_order_relaxed);
        throw OutOfRoom{};
      }
    } while (!header().size.compare_exchange_weak(first, first + count, std::memory_order_relaxed));
    claim_ = {first, first + count, sharing_.forks};
  }

  const Sharing& sharing_;
  std::size_t batch_;
  Claim claim_;
  std::size_t capacity_ = 64;
  Pages pages_{sizeof(Header) + capacity_ * sizeof(T), sharing_.isPossible};
};

/// Gives each fingerprint an id, and keeps a value for it. If two processes add one fingerprint at once, the
/// loser's entry stays, and nothing refers to it. Nor does anything to the unused end of a batch.
template <typename T>
class SharedTable {
 public:
  explicit SharedTable(const Sharing& sharing, std::size_t batch = 0)
      : sharing_(sharing), values_(sharing, batch) {
    fitSlots();
  }

  [[nodiscard]] std::optional<std::uint32_t> find(const Fingerprint& key) const {
    for (std::size_t index = key.low;; ++index) {
      const std::uint64_t slot = slotAt(index).load(std::memory_order_acquire);
      if (slot == 0) return std::nullopt;
      if (holds(slot, key)) return idIn(slot);
    }
  }

  /// Calls `make()` for the value if the key seems new. The second result tells whether it was; the id is
  /// then at least `lowest`.
  template <typename Make>
  std::pair<std::uint32_t, bool> insert(const Fingerprint& key, Make make, std::uint32_t lowest = 0) {
    if (const auto known = find(key)) return {*known, false};
    const T value = make();
    const std::uint32_t id = values_.extend(1, lowest);
    if (values_.capacity() != capacity_) fitSlots(id);
    values_[id] = value;
    keys_.as<Fingerprint>()[id] = key;
    const std::uint32_t winner = publish(id);
    return {winner, winner == id};
  }

  void makeRoom() {
    values_.makeRoom(kLeastShared);
    if (values_.capacity() != capacity_) fitSlots(size());
  }

  [[nodiscard]] std::uint32_t size() const { return values_.size(); }
  [[nodiscard]] std::size_t bytes() const {
    return values_.bytes() + size() * sizeof(Fingerprint) + (mask_ + 1) * sizeof(Slot);
  }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::span<const T> values() const { return {values_.data(), size()}; }
  T& operator[](std::uint32_t id) const { return values_[id]; }
  [[nodiscard]] const Fingerprint& keyOf(std::uint32_t id) const { return keys_.as<Fingerprint>()[id]; }

 private:
  /// A part of the key, above its id plus 1.
  using Slot = std::atomic<std::uint64_t>;

  /// Unlike an array's room, the slots take memory.
  static constexpr std::size_t kLeastShared = 1 << 16;

  static std::uint64_t tagOf(const Fingerprint& key) { return key.high >> 32; }
  static std::uint32_t idIn(std::uint64_t slot) { return static_cast<std::uint32_t>(slot) - 1; }
  [[nodiscard]] Slot& slotAt(std::size_t index) const { return slots_.as<Slot>()[index & mask_]; }
  [[nodiscard]] bool holds(std::uint64_t slot, const Fingerprint& key) const {
    return slot >> 32 == tagOf(key) && keyOf(idIn(slot)) == key;
  }

  /// Returns the id that the entry's key has from now on.
  std::uint32_t publish(std::uint32_t id) {
    const Fingerprint& key = keyOf(id);
    for (std::size_t index = key.low;; ++index) {
      std::uint64_t slot = 0;
      if (slotAt(index).compare_exchange_strong(slot, tagOf(key) << 32 | (id + 1))) return id;
      if (holds(slot, key)) return idIn(slot);
    }
  }

  // The old slots say which of two equal entries has won.
  void fitSlots(std::uint32_t entries = 0) {
    capacity_ = values_.capacity();
    Pages keys(capacity_ * sizeof(Fingerprint), sharing_.isPossible);
    keys.prefault(entries * sizeof(Fingerprint));
    std::copy_n(keys_.as<Fingerprint>(), entries, keys.as<Fingerprint>());
    keys_ = std::move(keys);
    const std::size_t count = std::bit_ceil(capacity_ + capacity_ / 3);
    const std::size_t oldCount = std::exchange(mask_, count - 1) + 1;
    const Pages old = std::exchange(slots_, Pages(count * sizeof(Slot), sharing_.isPossible));
    if (entries != 0) slots_.prefault(count * sizeof(Slot));
    for (const Slot& slot : std::span(old.as<Slot>(), entries == 0 ? 0 : oldCount)) {
      if (slot != 0) publish(idIn(slot));
    }
  }

  const Sharing& sharing_;
  SharedArray<T> values_;
  std::size_t capacity_ = 0;
  std::size_t mask_ = 0;
  Pages keys_{0, false};
  Pages slots_{0, false};
};

}  // namespace heddle::states
