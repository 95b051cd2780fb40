// The executable and shared libraries of this process, and their ELF symbols.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "explorer/symbols/die.hpp"

struct dl_phdr_info;

namespace heddle::symbols {

struct Range {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  bool contains(std::uintptr_t address, std::size_t size = 1) const {
    return begin <= address && address < end && size <= end - address;
  }
};

/// The item whose `range` holds `address`, among disjoint items ordered by address.
template <class Item>
const Item* findContaining(const std::vector<Item>& items, std::uintptr_t address) {
  const auto next = std::partition_point(items.begin(), items.end(),
                                         [&](const Item& item) { return item.range.begin <= address; });
  return next != items.begin() && next[-1].range.contains(address) ? &next[-1] : nullptr;
}

/// With its template arguments and parameters. A name that is not mangled stays as it is.
std::string demangled(std::string_view name);

struct ElfSymbol {
  Range range;
  std::string_view name;  ///< Mangled.

  std::string readableName() const;
};

/// Opens its own file on first use, and never a separate debug file.
class Module {
 public:
  explicit Module(const dl_phdr_info& info);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  bool is(const dl_phdr_info& info) const;
  const std::string& path() const { return path_; }
  std::uintptr_t bias() const { return bias_; }
  /// Where its thread-local block lies, relative to a thread pointer.
  std::optional<std::uintptr_t> threadLocalOffset() const { return threadLocalOffset_; }
  bool contains(std::uintptr_t address, std::size_t size = 1) const;
  /// Whether this is the library that holds Heddle's own code.
  bool isRuntime() const;
  /// After `dlclose` it contains nothing.
  void setLoaded(bool isLoaded) { isLoaded_ = isLoaded; }

  /// Empty without debug information.
  const std::vector<Die>& units();
  /// Ordered by address.
  const std::vector<ElfSymbol>& symbols();
  const ElfSymbol* symbolAt(std::uintptr_t address);

 private:
  Elf* elf();

  std::string path_;
  std::uintptr_t bias_;
  bool isLoaded_ = true;
  std::vector<Range> readable_;
  std::optional<std::uintptr_t> threadLocalOffset_;
  std::optional<Elf*> elf_;
  Dwarf* dwarf_ = nullptr;
  std::optional<std::vector<Die>> units_;
  std::optional<std::vector<ElfSymbol>> symbols_;
};

class Modules {
 public:
  /// Takes in libraries loaded since the last call.
  void refresh();
  /// In load order, the executable first.
  std::deque<Module>& all() { return modules_; }
  Module* at(std::uintptr_t address, std::size_t size = 1);
  const ElfSymbol* symbolAt(std::uintptr_t address);

  /// `symbol+offset`, or `symbol#2+offset` for the second symbol of that name, and its inverse.
  std::optional<std::string> stableName(std::uintptr_t address);
  std::optional<std::uintptr_t> stableAddress(std::string_view name);

 private:
  /// The first symbol of that name, in order of modules, that `isWanted`. Later modules' tables are not read.
  const ElfSymbol* findNamesake(std::string_view name, const std::function<bool(const ElfSymbol&)>& isWanted);

  std::deque<Module> modules_;
};

std::uintptr_t currentThreadPointer();

}  // namespace heddle::symbols
