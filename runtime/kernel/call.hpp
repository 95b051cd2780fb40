// What the hooks of system calls share.
#pragma once

#include "runtime/hooks/hook.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/kernel/descriptors.hpp"
#include "runtime/kernel/imports.hpp"
#include "runtime/kernel/interruptions.hpp"
#include "runtime/kernel/submit.hpp"

namespace heddle::kernel {

/// Sets `errno` as the C library does.
template <typename Type = int>
Type returning(Result result) {
  if (result >= 0) return static_cast<Type>(result);
  errno = static_cast<int>(-result);
  return -1;
}

/// The other way round, for a real call.
inline Result resultOf(long returned) { return returned < 0 ? -errno : returned; }

// The kernel's accesses to the test's memory are checked as the caller's own.
inline Blob copyIn(const void* from, std::size_t size) {
  noteRange(from, size, false, hookCaller());
  return Blob::of({static_cast<const char*>(from), size});
}
template <typename T>
T copyIn(const T* from) {
  noteRange(from, sizeof(T), false, hookCaller());
  return *from;
}
inline void copyOut(void* to, std::string_view bytes) {
  noteRange(to, bytes.size(), true, hookCaller());
  if (!bytes.empty()) moveBytes(to, bytes.data(), bytes.size());
}
template <typename T>
void copyOut(T* to, const T& value) {
  copyOut(static_cast<void*>(to), bytesOf(value));
}

/// Empty if it is not a valid time. Times of more than a century are all the same.
inline std::optional<Nanoseconds> durationOf(const timespec& time) {
  if (time.tv_sec < 0 || time.tv_nsec < 0 || time.tv_nsec >= kNanosecondsPerSecond) return std::nullopt;
  return std::min<Nanoseconds>(time.tv_sec, 4'000'000'000) * kNanosecondsPerSecond + time.tv_nsec;
}
inline timespec timespecOf(Nanoseconds time) {
  return {time / kNanosecondsPerSecond, time % kNanosecondsPerSecond};
}

}  // namespace heddle::kernel
