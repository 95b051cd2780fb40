// From a code address to its functions, blocks and source lines.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "explorer/symbols/modules.hpp"
#include "explorer/symbols/source_files.hpp"
#include "runtime/vocabulary/frame.hpp"
#include "runtime/vocabulary/source_line.hpp"

namespace heddle::symbols {

/// `lock` for `lock<std::mutex, std::mutex>`.
std::string_view withoutTemplateArguments(std::string_view name);

/// Indexes a compilation unit when an address in it is first asked for.
class CodeIndex {
 public:
  struct Site {
    std::vector<Die> scopes;        ///< The function, then the blocks and inlined calls down to the address.
    std::vector<SourceLine> lines;  ///< Innermost first.
    std::vector<Origin> origins;    ///< Of each line.
    int column = 0;                 ///< In the first.
  };

  explicit CodeIndex(Modules& modules) : modules_(modules) {}

  const Site& siteAt(std::uintptr_t pc);
  SourceLine userLine(const Backtrace& stack);
  Die functionAt(std::uintptr_t pc);

  /// With its namespaces and classes, without template arguments. A variable or type that is local to
  /// a function is not qualified by it.
  std::string qualifiedName(const Die& die);
  /// Of the file that declares `die`.
  Origin originOf(const Die& die);

 private:
  struct Extent {
    Range range;  ///< As linked, without the module's bias.
    Die die;
  };

  static void addExtents(const Die& die, std::vector<Extent>& extents);
  static void sortExtents(std::vector<Extent>& extents);

  Die unitAt(Module& module, std::uintptr_t linked);
  void addLines(Site& site, const Die& unit, std::uintptr_t linked);
  const SourceFile& file(const Die& unit, const char* recorded);
  const SourceFile& fileAttribute(const Die& die, unsigned code);
  std::vector<Die> enclosingScopes(const Die& die);

  Modules& modules_;
  std::unordered_map<std::uintptr_t, Site> sites_;
  std::unordered_map<const void*, std::vector<Extent>> extents_;  ///< A module's units; a unit's functions.
  std::unordered_map<const void*, std::vector<Die>> children_;
  std::map<std::pair<const void*, const char*>, SourceFile> files_;
};

}  // namespace heddle::symbols
