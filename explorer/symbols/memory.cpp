#include "explorer/symbols/memory.hpp"

#include <algorithm>
#include <cstring>

namespace heddle::symbols {

Memory::Memory(Modules& modules, const Surroundings& surroundings)
    : modules_(modules), surroundings_(surroundings) {
  modules.refresh();
  for (const Backtrace& stack : surroundings.stacks) {
    for (const Frame& frame : stack) {
      // Only the test's frames: that of libc's signal trampoline spans the gap between two stacks.
      Module* module = frame.stackPointer != 0 ? modules.at(frame.pc) : nullptr;
      if (module != nullptr && !module->units().empty()) add({frame.stackPointer, frame.cfa});
    }
  }
}

const HeapBlockView* Memory::blockAt(std::uintptr_t address) const {
  const auto blocks = surroundings_.blocks;
  const auto next = std::ranges::upper_bound(blocks, address, {}, &HeapBlockView::address);
  return next != blocks.begin() && address - next[-1].address < next[-1].size ? &next[-1] : nullptr;
}

bool Memory::contains(std::uintptr_t address, std::size_t size) const {
  if (const HeapBlockView* block = blockAt(address)) return size <= block->address + block->size - address;
  return std::ranges::any_of(ranges_, [&](const Range& range) { return range.contains(address, size); }) ||
         modules_.at(address, size) != nullptr;
}

std::optional<std::uintptr_t> Memory::word(std::uintptr_t address) const {
  std::uintptr_t value = 0;
  if (!contains(address, sizeof value)) return std::nullopt;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

}  // namespace heddle::symbols
