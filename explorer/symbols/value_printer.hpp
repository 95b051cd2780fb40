// Writes bytes as a value of their type.
#pragma once

#include <span>
#include <string>

#include "explorer/symbols/namer.hpp"

namespace heddle::symbols {

class ValuePrinter {
 public:
  ValuePrinter(CodeIndex& code, Types& types, Namer& namer, Memory& memory)
      : code_(code), types_(types), namer_(namer), memory_(memory) {}

  /// `address` is where the value is kept. The type may be null.
  std::string print(const Type* type, std::span<const std::byte> value, std::uintptr_t address);
  std::string bitField(const Member& member, std::span<const std::byte> record);

 private:
  std::string integer(std::span<const std::byte> value, bool isSigned, std::uintptr_t address);
  bool isAddress(std::uintptr_t word) const;
  std::string pointer(std::uintptr_t value, const Type* pointee, std::uintptr_t address);
  std::string enumerator(const Type& type, std::span<const std::byte> value);
  std::string array(const Type* element, std::size_t stride, std::span<const std::byte> value,
                    std::uintptr_t address);
  std::string record(const Type& type, std::span<const std::byte> value, std::uintptr_t address);

  CodeIndex& code_;
  Types& types_;
  Namer& namer_;
  Memory& memory_;
};

}  // namespace heddle::symbols
