// Names any address, by the best means available.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "explorer/symbols/pointer_search.hpp"

namespace heddle::symbols {

struct Naming {
  Path path;
  std::string unnamed;  ///< Describes where a path without a name starts.
  const Type* type = nullptr;
};

class Namer {
 public:
  Namer(Modules& modules, CodeIndex& code, Types& types)
      : modules_(modules), code_(code), types_(types), variables_(modules, code, types) {}

  Naming name(const Target& target, Memory& memory);
  void forgetBlocks();

 private:
  void addTypedBlocks(const Memory& memory, const HeapBlockView* home, std::vector<Root>& roots);
  std::string describeRegion(std::uintptr_t address, const Memory& memory);
  std::string describeBlock(const HeapBlockView& block);

  Modules& modules_;
  CodeIndex& code_;
  Types& types_;
  Variables variables_;
  std::unordered_map<std::uintptr_t, TypedAddress> seenInBlock_;
  std::map<std::string, std::vector<std::uintptr_t>> blocksFrom_;  ///< By line, in order of first mention.
};

}  // namespace heddle::symbols
