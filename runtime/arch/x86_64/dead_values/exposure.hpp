// Which bytes of a frame can be reached through the addresses that escape from it.
#pragma once

#include <map>
#include <vector>

#include "runtime/arch/x86_64/dead_values/address_flow.hpp"
#include "runtime/elf/module_file.hpp"

namespace heddle::dead_values {

/// Machine code does not show where an object ends, so the bounds come from the debugging information.
/// Each stretch between two named variables counts as one object; with no information, the whole frame does.
class Exposure {
 public:
  using Functions = std::map<Address, Dwarf_Die>;
  using FunctionsByUnit = std::map<const void*, Functions>;

  std::vector<Range> exposedBytes(Address entry, const FrameUse& frame);

 private:
  std::map<Address, code::ModuleFile> files_;  ///< By the module's bias.
  FunctionsByUnit functions_;
};

}  // namespace heddle::dead_values
