// The test framework's functions, found by their mangled names. Unlike a macro or an adapter in a header,
// that reaches the checks in every file, whatever it includes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/vocabulary/bytes.hpp"

namespace heddle {

struct LinkedSymbol {
  std::string name;
  Range range;  ///< Empty if the module only imports it.
  bool isFunction = false;
  std::size_t room = 0;  ///< Up to the next function.
};

class LinkedCode {
 public:
  LinkedCode();
  /// Of the modules that are loaded at the first call.
  static const LinkedCode& instance();

  /// False if the symbols of some instrumented module have been stripped.
  [[nodiscard]] bool isComplete() const { return complete_; }
  [[nodiscard]] bool mentions(std::string_view prefix) const;
  /// Those that are defined.
  [[nodiscard]] std::vector<LinkedSymbol> startingWith(std::string_view prefix) const;

  /// Null if there is none.
  template <typename T>
  [[nodiscard]] T* find(std::string_view name) const {
    for (const LinkedSymbol& symbol : startingWith(name)) {
      if (symbol.name == name) return reinterpret_cast<T*>(symbol.range.begin);
    }
    return nullptr;
  }

  /// The same for a function whose name only starts so.
  template <typename Function>
  [[nodiscard]] Function* findAny(std::string_view prefix) const {
    for (const LinkedSymbol& symbol : startingWith(prefix)) {
      if (symbol.name.find('.') == std::string::npos) return reinterpret_cast<Function*>(symbol.range.begin);
    }
    return nullptr;
  }

  /// Sends calls of the functions whose names start so to `replacement`. False if there are none.
  template <typename Function>
  bool redirect(std::string_view prefix, Function* replacement) const {
    return redirectTo(prefix, reinterpret_cast<std::uintptr_t>(replacement));
  }

  /// Changes them in the virtual tables named `table` only. That also defeats speculative inlining.
  template <typename Function>
  bool override(std::string_view table, std::string_view prefix, Function* replacement) const {
    return overrideWith(table, prefix, reinterpret_cast<std::uintptr_t>(replacement));
  }

 private:
  bool redirectTo(std::string_view prefix, std::uintptr_t replacement) const;
  bool overrideWith(std::string_view table, std::string_view prefix, std::uintptr_t replacement) const;

  std::vector<LinkedSymbol> symbols_;
  bool complete_ = true;
};

}  // namespace heddle
