// A DWARF debugging information entry, as a value.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::symbols {

/// A null entry has no tag, attributes or children. Attributes are inherited from an entry's
/// declaration or abstract origin, except by `has`.
class Die {
 public:
  Die() = default;
  explicit Die(const Dwarf_Die& die) : die_(die) {}

  explicit operator bool() const { return die_.addr != nullptr; }
  /// Unique in the process, and increasing through a unit.
  const void* key() const { return die_.addr; }
  Dwarf_Die* raw() const { return &die_; }

  int tag() const { return *this ? dwarf_tag(&die_) : 0; }
  bool has(unsigned code) const { return *this && dwarf_hasattr(&die_, code) != 0; }

  std::optional<Dwarf_Attribute> attribute(unsigned code) const {
    Dwarf_Attribute found;
    if (!*this || dwarf_attr_integrate(&die_, code, &found) == nullptr) return std::nullopt;
    return found;
  }

  std::string_view text(unsigned code) const {
    auto found = attribute(code);
    const char* value = found ? dwarf_formstring(&*found) : nullptr;
    return value != nullptr ? value : "";
  }
  std::string_view name() const { return text(DW_AT_name); }

  std::optional<std::uint64_t> number(unsigned code) const {
    auto found = attribute(code);
    Dwarf_Word value = 0;
    if (!found || dwarf_formudata(&*found, &value) != 0) return std::nullopt;
    return value;
  }

  Die reference(unsigned code) const {
    auto found = attribute(code);
    Dwarf_Die target;
    return found && dwarf_formref_die(&*found, &target) != nullptr ? Die(target) : Die();
  }

  Die unit() const {
    Dwarf_Die found;
    return *this && dwarf_diecu(&die_, &found, nullptr, nullptr) != nullptr ? Die(found) : Die();
  }

  Die firstChild() const {
    Dwarf_Die child;
    return *this && dwarf_child(&die_, &child) == 0 ? Die(child) : Die();
  }

  Die firstChild(int wantedTag) const {
    Die child = firstChild();
    while (child && child.tag() != wantedTag) child = child.nextSibling();
    return child;
  }

  Die nextSibling() const {
    Dwarf_Die sibling;
    return dwarf_siblingof(&die_, &sibling) == 0 ? Die(sibling) : Die();
  }

  bool isRecord() const {
    const int kind = tag();
    return kind == DW_TAG_structure_type || kind == DW_TAG_class_type || kind == DW_TAG_union_type;
  }

  /// Neither compiler marks a lambda's type. clang's is an unnamed class; gcc's is an unnamed struct with
  /// members such as `operator()` and `~<lambda>`.
  bool isClosure() const {
    if (!isRecord()) return false;
    if (!name().empty()) return name().starts_with("<lambda");
    if (tag() == DW_TAG_class_type) return true;
    const std::string_view function = firstChild(DW_TAG_subprogram).name();
    return function.starts_with("operator()") || function.find("<lambda") != std::string_view::npos;
  }

  /// Visits whatever is declared in the namespaces, classes, functions and blocks below this entry.
  template <class Visit>
  void forEachDeclaration(const Visit& visit) const {
    for (Die child = firstChild(); child; child = child.nextSibling()) {
      visit(child);
      const int kind = child.tag();
      if (kind == DW_TAG_namespace || kind == DW_TAG_lexical_block || child.isRecord() ||
          (kind == DW_TAG_subprogram && !child.has(DW_AT_declaration))) {
        child.forEachDeclaration(visit);
      }
    }
  }

 private:
  mutable Dwarf_Die die_{};  // libdw caches the abbreviation here.
};

}  // namespace heddle::symbols
