// The loaded code: whose it is, and which of its data belongs to the test.
#pragma once

#include <span>
#include <vector>

#include "runtime/vocabulary/bytes.hpp"

namespace heddle {

struct ThreadLocalBlock {
  std::intptr_t offset = 0;  ///< From the thread pointer.
  std::size_t size = 0;
  const void* image = nullptr;
  std::size_t imageSize = 0;
};

struct Modules {
  Range heddle, libc, loader, unwinder, cppLibrary;
  Range libcData;
  std::vector<Range> data;  ///< Of the executable first, then of each library but the C runtime and Heddle's.
  Range arguments;          ///< Those of `main`, and the environment, on pages of their own.
  std::vector<ThreadLocalBlock> threadLocals;
  std::span<void (*const)()> finalisers;  ///< The executable's.
  ThreadLocalBlock libcThreadLocals;      ///< Not among `threadLocals`, since it has the state of `malloc`.
  bool journalsThreadLocals = false;      ///< So they must stay mapped.
  std::intptr_t errnoOffset = 0;

  /// Whether memory that this code allocates has to outlive an execution.
  [[nodiscard]] bool isSystem(std::uintptr_t pc) const {
    return heddle.contains(pc) || libc.contains(pc) || loader.contains(pc) || unwinder.contains(pc);
  }
  [[nodiscard]] bool isLibrary(std::uintptr_t pc) const { return cppLibrary.contains(pc) || isSystem(pc); }
};

extern Modules modules;

/// May be called again after a library has been loaded.
void scanModules();
/// Of all modules together.
std::size_t threadLocalBytes();

}  // namespace heddle
