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
  /// `Node#2` for an object on the heap, whichever variables lead to it; empty for any other.
  std::string identify(const TypedAddress& object, const Memory& memory);
  /// Tells apart the places that share a description: 1 for the first one mentioned.
  std::size_t ordinal(const std::string& description, std::uintptr_t address);
  void forgetBlocks();

 private:
  void addTypedBlocks(const Memory& memory, const HeapBlockView* home, std::vector<Root>& roots);
  std::string describeRegion(const TypedAddress& object, const Memory& memory);
  void remember(const HeapBlockView& block, const TypedAddress& object);

  Modules& modules_;
  CodeIndex& code_;
  Types& types_;
  Variables variables_;
  std::unordered_map<std::uintptr_t, TypedAddress> seenInBlock_;
  std::map<std::string, std::unordered_map<std::uintptr_t, std::size_t>> ordinals_;
};

}  // namespace heddle::symbols
