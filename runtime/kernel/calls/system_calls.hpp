#pragma once

#include <array>
#include <optional>

namespace heddle::kernel {

/// What `syscall` returns, for any call but `futex`. Empty if a direct run has to ask the real kernel.
std::optional<long> callByNumber(long number, const std::array<long, 6>& arguments);

}  // namespace heddle::kernel
