// The memory that is known to be mapped, and so safe to read through a pointer of the test's.
#pragma once

#include <optional>
#include <vector>

#include "explorer/symbols/modules.hpp"
#include "explorer/symbols/symbols.hpp"

namespace heddle::symbols {

class Memory {
 public:
  Memory(Modules& modules, const Surroundings& surroundings);

  const Surroundings& surroundings() const { return surroundings_; }
  /// Vouches for more memory.
  void add(const Range& range) { ranges_.push_back(range); }

  const HeapBlockView* blockAt(std::uintptr_t address) const;
  bool contains(std::uintptr_t address, std::size_t size = 1) const;
  std::optional<std::uintptr_t> word(std::uintptr_t address) const;

 private:
  Modules& modules_;
  const Surroundings& surroundings_;
  std::vector<Range> ranges_;
};

}  // namespace heddle::symbols
