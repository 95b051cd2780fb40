// A module that holds code of the test, rather than of the C and C++ runtime or of Heddle.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "runtime/elf/module_file.hpp"

namespace heddle::audit {

using code::Address;

struct Span {
  Address begin = 0;
  Address end = 0;
};

struct NamedFunction {
  Span code;
  const char* symbol = "";
  bool weak = false;  ///< As inline functions and templates are, of which the linker keeps one copy.

  [[nodiscard]] std::string readableName() const;
};

class TestedModule {
 public:
  explicit TestedModule(const code::Module& module);

  [[nodiscard]] const code::Module& image() const { return image_; }
  [[nodiscard]] bool imports(std::string_view prefix) const { return image_.hasImport(prefix); }
  /// In the symbol table's order. A stripped module has only those that it exports.
  [[nodiscard]] std::vector<NamedFunction> functions() const;

  /// By address. Empty also if the module has been stripped of its debugging information.
  [[nodiscard]] const std::vector<Span>& instrumentedCode() const { return instrumented_; }
  [[nodiscard]] bool isInstrumented(Address address) const;
  [[nodiscard]] bool isStripped() const { return stripped_; }

 private:
  code::Module image_;
  code::ModuleFile file_;
  std::vector<Span> instrumented_;
  bool stripped_ = true;
};

/// The executable comes first.
std::deque<TestedModule> testedModules();

}  // namespace heddle::audit
