// The variables that exist at a given moment: globals, thread-locals and those in scope in each frame.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "explorer/symbols/location.hpp"
#include "explorer/symbols/types.hpp"

namespace heddle::symbols {

/// A variable, or a piece of one that the optimiser has split.
struct Root {
  std::string_view name;  ///< Empty if it is not the user's.
  const Type* type = nullptr;
  Piece piece;  ///< With its real size, and never `ThreadLocal`.

  bool contains(std::uintptr_t address) const {
    return piece.kind == Piece::Kind::Address && address - piece.number < piece.size;
  }
};

class Variables {
 public:
  Variables(Modules& modules, CodeIndex& code, Types& types)
      : modules_(modules), code_(code), types_(types) {}

  /// The best source of a name first: the acting thread's variables from the inside out, globals, the
  /// acting thread's `this`, other threads' variables. Tells `memory` of the thread-local ones.
  std::vector<Root> roots(Memory& memory);

 private:
  struct Local {
    std::string_view name;
    const Type* type = nullptr;
    Expression location;
  };
  struct Scope {
    const Module* module = nullptr;
    Expression frameBase;
    std::vector<Local> locals;  ///< Innermost first.
  };
  struct Global {
    std::string name;
    const Type* type = nullptr;
    Piece piece;
  };

  void indexGlobals(Module& module);
  const Scope& scopeAt(std::uintptr_t pc);
  void addGlobals(Memory& memory, std::vector<Root>& roots);
  void addLocals(const Backtrace& stack, const Memory& memory, std::vector<Root>& roots);
  bool isNameable(const Die& variable, const Die& declaredBy);

  Modules& modules_;
  CodeIndex& code_;
  Types& types_;
  std::unordered_map<std::uintptr_t, Scope> scopes_;
  std::vector<Global> globals_;
  std::size_t modulesIndexed_ = 0;
};

}  // namespace heddle::symbols
