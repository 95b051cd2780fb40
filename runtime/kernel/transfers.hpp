// Reading and writing, on any kind of descriptor.
#pragma once

#include <sys/uio.h>

#include "runtime/kernel/descriptors.hpp"

extern "C" ssize_t heddle_hook_read(int number, void* buffer, std::size_t size);

namespace heddle::kernel {

struct Transfer {
  std::span<const iovec> parts;
  bool isOwn = false;  ///< The bytes are the hook's, and not in the test's memory.
  bool isSocketCall = false;
  int flags = 0;
  Blob address;
};

Reply readFrom(Call& call, int number, const Transfer& transfer);
Result writeTo(Call& call, int number, const Transfer& transfer);

/// Checks the array as a read. Empty if it is too long.
std::optional<std::span<const iovec>> readParts(const iovec* parts, std::size_t count);

}  // namespace heddle::kernel
