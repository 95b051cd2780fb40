#include "runtime/arch/x86_64/system/call_numbers.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "runtime/elf/module.hpp"

namespace heddle {

bool mayMakeSystemCall(std::uint32_t number) {
  const struct [[gnu::packed]] {
    std::uint8_t opcode;
    std::uint32_t value;
  } moveToEdi{0xbf, number};
  for (const code::Module& module : code::loadedModules()) {
    if (module.role() != code::Role::Test || !module.hasImport("syscall")) continue;
    const auto hasMove = [&](const Elf64_Phdr& segment) {
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
             memmem(pointerTo(module.rangeOf(segment).begin), segment.p_filesz, &moveToEdi,
                    sizeof moveToEdi) != nullptr;
    };
    if (std::ranges::any_of(module.segments, hasMove)) return true;
  }
  return false;
}

}  // namespace heddle
