#include "explorer/symbols/code_index.hpp"

#include <algorithm>

namespace heddle::symbols {
namespace {

/// The function and the blocks and inlined calls in it that hold the address, outermost first.
std::vector<Die> scopesAt(const Die& function, std::uintptr_t linked) {
  if (!function) return {};
  std::vector<Die> scopes{function};
  for (Die child = function.firstChild(); child;) {
    const bool isScope = child.tag() == DW_TAG_lexical_block || child.tag() == DW_TAG_inlined_subroutine;
    if (isScope && dwarf_haspc(child.raw(), linked) == 1) {
      scopes.push_back(child);
      child = child.firstChild();
    } else {
      child = child.nextSibling();
    }
  }
  return scopes;
}

/// The entry that stands in its namespace or class; definitions and inlined copies refer to it.
Die declarationOf(Die die) {
  for (const unsigned link : {DW_AT_abstract_origin, DW_AT_abstract_origin, DW_AT_specification}) {
    if (die.has(link)) die = die.reference(link);
  }
  return die;
}

}  // namespace

std::string_view withoutTemplateArguments(std::string_view name) {
  constexpr std::string_view kLess = "operator<";
  const std::size_t start = name.starts_with(kLess) ? name.find_first_not_of("<=>", kLess.size()) : 1;
  name = name.substr(0, name.find('<', start));
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

void CodeIndex::addExtents(const Die& die, std::vector<Extent>& extents) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(die.raw(), next, &base, &begin, &end)) > 0;) {
    // The linker leaves the code that it discards at address 0.
    if (begin != 0 && begin < end) extents.push_back({{begin, end}, die});
  }
}

void CodeIndex::sortExtents(std::vector<Extent>& extents) {
  // Every unit that emits an inline function claims the linker's one copy, which is the first unit's.
  std::ranges::sort(extents, [](const Extent& a, const Extent& b) {
    return a.range.begin != b.range.begin ? a.range.begin < b.range.begin : a.die.key() > b.die.key();
  });
}

// Uses the units' own ranges, since clang emits no .debug_aranges by default.
Die CodeIndex::unitAt(Module& module, std::uintptr_t linked) {
  auto [units, isNew] = extents_.try_emplace(&module);
  if (isNew) {
    for (const Die& unit : module.units()) addExtents(unit, units->second);
    sortExtents(units->second);
  }
  const Extent* found = findContaining(units->second, linked);
  return found != nullptr ? found->die : Die();
}

Die CodeIndex::functionAt(std::uintptr_t pc) {
  Module* module = modules_.at(pc);
  const Die unit = module != nullptr ? unitAt(*module, pc - module->bias()) : Die();
  if (!unit) return {};
  auto [entry, isNew] = extents_.try_emplace(unit.key());
  std::vector<Extent>& functions = entry->second;
  if (isNew) {
    unit.forEachDeclaration([&](const Die& die) {
      if (die.tag() == DW_TAG_subprogram && !die.has(DW_AT_declaration)) addExtents(die, functions);
    });
    sortExtents(functions);
  }
  const Extent* found = findContaining(functions, pc - module->bias());
  return found != nullptr ? found->die : Die();
}

const CodeIndex::Site& CodeIndex::siteAt(std::uintptr_t pc) {
  auto [entry, isNew] = sites_.try_emplace(pc);
  Site& site = entry->second;
  if (!isNew) return site;
  modules_.refresh();
  if (Module* module = modules_.at(pc)) {
    const std::uintptr_t linked = pc - module->bias();
    site.scopes = scopesAt(functionAt(pc), linked);
    if (const Die unit = unitAt(*module, linked)) addLines(site, unit, linked);
  }
  return site;
}

void CodeIndex::addLines(Site& site, const Die& unit, std::uintptr_t linked) {
  Dwarf_Line* row = dwarf_getsrc_die(unit.raw(), linked);
  int rowLine = 0;
  if (row == nullptr || dwarf_lineno(row, &rowLine) != 0) return;
  const SourceFile* source = &file(unit, dwarf_linesrc(row, nullptr, nullptr));
  std::uint64_t line = rowLine;
  dwarf_linecol(row, &site.column);
  const auto add = [&](const Die& function) {
    if (line == 0) {  // clang's mark for code merged from several lines.
      source = &fileAttribute(function, DW_AT_decl_file);
      line = function.number(DW_AT_decl_line).value_or(0);
    }
    site.lines.push_back(
        {source->name, source->directory, static_cast<std::uint32_t>(line), qualifiedName(function)});
    site.origins.push_back(source->origin);
  };
  for (auto scope = site.scopes.rbegin(); scope != site.scopes.rend(); ++scope) {
    if (scope->tag() != DW_TAG_inlined_subroutine) continue;
    add(*scope);
    source = &fileAttribute(*scope, DW_AT_call_file);
    line = scope->number(DW_AT_call_line).value_or(0);
  }
  add(site.scopes.empty() ? Die() : site.scopes.front());
}

SourceLine CodeIndex::userLine(const Backtrace& stack) {
  const SourceLine* best = nullptr;
  Origin bestOrigin = Origin::Implementation;
  for (const Frame& frame : stack) {
    const Site& site = siteAt(frame.pc);
    for (std::size_t i = 0; i < site.lines.size(); ++i) {
      if (site.lines[i].line == 0 || (best != nullptr && site.origins[i] >= bestOrigin)) continue;
      best = &site.lines[i];
      bestOrigin = site.origins[i];
    }
    if (bestOrigin == Origin::User) break;
  }
  return best != nullptr ? *best : SourceLine();
}

const SourceFile& CodeIndex::file(const Die& unit, const char* recorded) {
  auto [entry, isNew] = files_.try_emplace({unit.key(), recorded});
  if (isNew && recorded != nullptr) {
    entry->second =
        describeFile(recorded, {unit.name(), unit.text(DW_AT_comp_dir), unit.text(DW_AT_producer)});
  }
  return entry->second;
}

// dwarf_decl_file takes index 0 for "none", but in DWARF 5 clang uses it for the main file.
const SourceFile& CodeIndex::fileAttribute(const Die& die, unsigned code) {
  const Die unit = die.unit();
  const auto index = die.number(code);
  Dwarf_Files* table = nullptr;
  if (!index || dwarf_getsrcfiles(unit.raw(), &table, nullptr) != 0) return file(unit, nullptr);
  return file(unit, dwarf_filesrc(table, *index, nullptr, nullptr));
}

Origin CodeIndex::originOf(const Die& die) { return fileAttribute(die, DW_AT_decl_file).origin; }

// Entries have no link to their parent, but each one's descendants lie between it and its next sibling.
std::vector<Die> CodeIndex::enclosingScopes(const Die& die) {
  std::vector<Die> scopes;
  for (Die parent = die.unit(); parent;) {
    auto [entry, isNew] = children_.try_emplace(parent.key());
    std::vector<Die>& children = entry->second;
    if (isNew) {
      for (Die child = parent.firstChild(); child; child = child.nextSibling()) children.push_back(child);
    }
    const auto next = std::ranges::upper_bound(children, die.key(), {}, &Die::key);
    if (next == children.begin() || next[-1].key() == die.key()) break;
    parent = next[-1];
    scopes.push_back(parent);
  }
  return scopes;
}

std::string CodeIndex::qualifiedName(const Die& die) {
  const bool isFunction = die.tag() == DW_TAG_subprogram || die.tag() == DW_TAG_inlined_subroutine;
  const std::vector<Die> scopes = enclosingScopes(declarationOf(die));
  std::string name;
  for (const Die& scope : scopes) {
    if (scope.tag() == DW_TAG_subprogram) {
      name = isFunction && !scope.name().empty() ? qualifiedName(scope) + "::" : "";
    } else if (!scope.name().empty() && !scope.has(DW_AT_export_symbols) && !scope.isClosure()) {
      name.append(withoutTemplateArguments(scope.name())).append("::");
    }
  }
  if (isFunction && !scopes.empty() && scopes.back().isClosure()) return name + "lambda";
  return name.append(withoutTemplateArguments(die.name()));
}

}  // namespace heddle::symbols
