// The layout of the test's types, without typedefs and qualifiers.
#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "explorer/symbols/code_index.hpp"
#include "explorer/symbols/memory.hpp"

namespace heddle::symbols {

/// Whether the language reserves the name for the compiler and its library.
bool isReserved(std::string_view name);

struct Type;

struct Member {
  std::string_view name;  ///< Empty for a base class or an anonymous struct or union.
  const Type* type = nullptr;
  std::size_t offset = 0;
  std::size_t firstBit = 0;  ///< Of a bit-field, from the start of the record.
  std::size_t bits = 0;      ///< 0 unless it is a bit-field.
  bool isHidden = false;     ///< The user could not name it.
};

struct Type {
  enum class Kind : std::uint8_t {
    Unknown,
    Signed,
    Unsigned,
    Boolean,
    Floating,
    Enumeration,
    Pointer,
    Reference,
    Array,
    Record,
    Union,
    Closure
  };
  Kind kind = Kind::Unknown;
  std::string_view name;  ///< Unqualified, without template arguments.
  std::size_t size = 0;
  const Type* element = nullptr;  ///< Of an array.
  std::vector<Member> members;
  bool isOpenEnded = false;    ///< An array of unknown length, or a record that ends in one.
  bool isPolymorphic = false;  ///< Starts with a pointer to a virtual table.
  Die die;

  /// Whether the `count` bytes at `offset` lie within it.
  bool covers(std::size_t offset, std::size_t count) const {
    return isOpenEnded || (offset < size && count <= size - offset);
  }
};

struct PointerSlot {
  std::size_t offset = 0;
  const Type* pointee = nullptr;
};

struct TypedAddress {
  std::uintptr_t address = 0;
  const Type* type = nullptr;
};

class Types {
 public:
  Types(Modules& modules, CodeIndex& code) : modules_(modules), code_(code) {}

  /// The type of a variable or member, or what a pointer type points at.
  const Type& typeOf(const Die& die);
  /// The typed pointers and references in an object, up to a limit.
  const std::vector<PointerSlot>& pointersIn(const Type& type);
  /// The complete object, if a pointer to a virtual table is at `address`.
  std::optional<TypedAddress> dynamicObject(std::uintptr_t address, const Memory& memory);

 private:
  Type build(const Die& die);
  Type buildArray(const Die& subrange, const Type& element);
  void addMembers(Type& record);
  Die definitionOf(const Die& declaration);
  const Type* classOfTable(const ElfSymbol& table, const Memory& memory);

  Modules& modules_;
  CodeIndex& code_;
  std::unordered_map<const void*, Type> types_;
  std::deque<Type> innerArrays_;
  std::unordered_map<const Type*, std::vector<PointerSlot>> pointers_;
  std::unordered_map<std::uintptr_t, const Type*> tableClasses_;
  std::optional<std::unordered_multimap<std::string_view, Die>> definitions_;
};

}  // namespace heddle::symbols
