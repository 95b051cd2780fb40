// Finds the shortest chain of typed pointers from a variable to an address.
#pragma once

#include <optional>
#include <vector>

#include "explorer/symbols/path.hpp"
#include "explorer/symbols/variables.hpp"

namespace heddle::symbols {

struct Target {
  std::uintptr_t address = 0;
  std::size_t size = 1;
  /// For naming the value of a pointer: where that pointer is. The name is then of the largest object
  /// of `size` bytes, and does not go through the pointer itself.
  std::optional<std::uintptr_t> pointerAt;
};

struct Match {
  Path path;
  TypedAddress object;         ///< The last one on the way. A path without a name starts here.
  const Type* type = nullptr;  ///< Of the target, if it is exactly one part of that object.
};

/// The target as a part of the root, which must contain it.
Match matchWithin(const Root& root, const Target& target);

/// Breadth-first and bounded. A path with a name is preferred to one without.
std::optional<Match> searchPointers(const std::vector<Root>& roots, const Target& target, Types& types,
                                    const Memory& memory);

}  // namespace heddle::symbols
