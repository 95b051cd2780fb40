// Raw memory, by address and past Heddle's own hooks.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle {

// libc's checking variants are the one way to its routines that Heddle does not interpose.
void* libcMove(void* to, const void* from, std::size_t size, std::size_t room) asm("__memmove_chk");
void* libcFill(void* to, int byte, std::size_t size, std::size_t room) asm("__memset_chk");

inline void* moveBytes(void* to, const void* from, std::size_t size) {
  return libcMove(to, from, size, size);
}
inline void* fillBytes(void* to, int byte, std::size_t size) { return libcFill(to, byte, size, size); }

using Word [[gnu::may_alias]] = std::uint64_t;

inline std::uintptr_t addressOf(const volatile void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}
template <typename T = void>
T* pointerTo(std::uintptr_t address) {
  return reinterpret_cast<T*>(address);
}
inline Word& wordAt(std::uintptr_t address) { return *reinterpret_cast<Word*>(address); }

inline constexpr std::uintptr_t kPageBytes = 4096;
constexpr std::uintptr_t alignDown(std::uintptr_t value, std::uintptr_t unit) { return value & ~(unit - 1); }
constexpr std::uintptr_t alignUp(std::uintptr_t value, std::uintptr_t unit) {
  return alignDown(value + unit - 1, unit);
}

/// Marks a word of Heddle's own that belongs to an address, such as the queue of those who wait on it.
inline constexpr std::uintptr_t kVirtualBit = std::uintptr_t{1} << 62;
constexpr bool isVirtual(std::uintptr_t address) { return (address & kVirtualBit) != 0; }

struct Range {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] bool contains(std::uintptr_t address) const { return address - begin < end - begin; }
};

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15 + 0x632be59bd9b4e019;
  hash ^= hash >> 29;
  hash *= 0xbf58476d1ce4e5b9;
  return hash ^ (hash >> 32);
}

}  // namespace heddle
