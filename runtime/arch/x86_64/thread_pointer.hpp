#pragma once

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace heddle {

/// The register through which thread-local storage is found.
class ThreadPointer {
 public:
  /// Call once, before `set`.
  void probe() { isWritable_ = (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0; }

  void set(std::uintptr_t pointer) {
    if (pointer == current_) return;
    current_ = pointer;
    if (isWritable_) {
      asm volatile("wrfsbase %0" : : "r"(pointer) : "memory");
    } else {
      syscall(SYS_arch_prctl, ARCH_SET_FS, pointer);
    }
  }

 private:
  std::uintptr_t current_ = 0;
  bool isWritable_ = false;
};

}  // namespace heddle
