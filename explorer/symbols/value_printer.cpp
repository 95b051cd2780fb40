#include "explorer/symbols/value_printer.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace heddle::symbols {
namespace {

using Kind = Type::Kind;
using Bytes = std::span<const std::byte>;

constexpr std::size_t kMaxElementsShown = 8;
/// An integer below this is never taken for an address.
constexpr std::uintptr_t kLowestDisguisedAddress = std::uintptr_t{1} << 32;
/// Above this, any mapped page makes it one.
constexpr std::uintptr_t kLowestUntrackedAddress = std::uintptr_t{1} << 44;
/// Lock-free code keeps a counter in the bits that x86-64 addresses leave free.
constexpr int kAddressBits = 48;
constexpr std::uintptr_t kAddressMask = (std::uintptr_t{1} << kAddressBits) - 1;

bool isMapped(std::uintptr_t address) {
  constexpr std::uintptr_t kPageSize = 4096;
  unsigned char residence = 0;
  return mincore(reinterpret_cast<void*>(address - address % kPageSize), 1, &residence) == 0;
}

std::size_t alignmentOf(const Type& type) {
  if (type.kind == Kind::Array) return alignmentOf(*type.element);
  if (!type.die.isRecord()) return std::clamp<std::size_t>(type.size, 1, sizeof(void*));
  std::size_t alignment = type.isPolymorphic ? sizeof(void*) : 1;
  for (const Member& member : type.members) alignment = std::max(alignment, alignmentOf(*member.type));
  return type.size % alignment == 0 ? alignment : 1;  // Otherwise it is packed.
}

template <class Value>
Value load(Bytes bytes) {
  Value value{};
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

__int128_t signExtend(__uint128_t value, std::size_t bits) {
  const std::size_t spare = 128 - bits;
  return static_cast<__int128_t>(value << spare) >> spare;
}

std::string floating(Bytes value) {
  if (value.size() == sizeof(float)) return fmt::to_string(load<float>(value));
  if (value.size() == sizeof(double)) return fmt::to_string(load<double>(value));
  return fmt::to_string(static_cast<double>(load<long double>(value)));
}

}  // namespace

std::string ValuePrinter::print(const Type* type, Bytes value, std::uintptr_t address) {
  if (value.empty()) return "{}";
  switch (type != nullptr && type->size == value.size() ? type->kind : Kind::Unknown) {
    case Kind::Signed: return integer(value, true, address);
    case Kind::Unsigned: return integer(value, false, address);
    case Kind::Boolean: return load<std::uint8_t>(value) != 0 ? "true" : "false";
    case Kind::Floating: return floating(value);
    case Kind::Enumeration: return enumerator(*type, value);
    case Kind::Pointer:
    case Kind::Reference: return pointer(load<std::uintptr_t>(value), &types_.typeOf(type->die), address);
    case Kind::Array: return array(type->element, type->element->size, value, address);
    case Kind::Record:
    case Kind::Union:
    case Kind::Closure: return record(*type, value, address);
    case Kind::Unknown: break;
  }
  constexpr std::size_t kWord = sizeof(std::uintptr_t);
  return value.size() <= kWord ? integer(value, true, address) : array(nullptr, kWord, value, address);
}

std::string ValuePrinter::integer(Bytes value, bool isSigned, std::uintptr_t address) {
  if (value.size() > sizeof(__uint128_t)) return print(nullptr, value, address);
  const auto number = load<__uint128_t>(value);
  const auto low = static_cast<std::uintptr_t>(number);
  if (isAddress(low) || isAddress(static_cast<std::uintptr_t>(number >> 64))) {
    return value.size() > sizeof low ? print(nullptr, value, address) : pointer(low, nullptr, address);
  }
  return isSigned ? fmt::format("{}", signExtend(number, value.size() * 8)) : fmt::format("{}", number);
}

bool ValuePrinter::isAddress(std::uintptr_t word) const {
  word &= kAddressMask;
  return (word >= kLowestDisguisedAddress && memory_.contains(word)) ||
         (word >= kLowestUntrackedAddress && isMapped(word));
}

std::string ValuePrinter::pointer(std::uintptr_t value, const Type* pointee, std::uintptr_t address) {
  if (value == 0) return "nullptr";
  // A sentinel such as `(Node*)1` or `(void*)-1`.
  const auto number = static_cast<std::intptr_t>(value);
  if (number == static_cast<std::int16_t>(number)) return fmt::format("(void*){}", number);
  if (value > kAddressMask && (isAddress(value) || (value & kAddressMask) == 0)) {
    return fmt::format("{} | {}<<{}", pointer(value & kAddressMask, pointee, address), value >> kAddressBits,
                       kAddressBits);
  }
  if (const Die function = code_.functionAt(value)) return "&" + code_.qualifiedName(function);
  // The low bits, which alignment leaves free, may mark a node as deleted.
  if (const std::uintptr_t mark = value % (pointee != nullptr ? alignmentOf(*pointee) : alignof(int))) {
    return fmt::format("{} | {}", pointer(value - mark, pointee, address), mark);
  }
  if (memory_.blockAt(value) == nullptr) {
    if (const HeapBlockView* block = memory_.blockAt(value - 1)) {
      const Naming whole = namer_.name({block->address, block->size, address}, memory_);
      return "end of " + whole.path.text(whole.unnamed);
    }
  }
  // The names of locals come and go, so an object on the heap is always given its number too.
  const std::string identity = namer_.identify({value, pointee}, memory_);
  const std::size_t size = pointee != nullptr ? std::max<std::size_t>(pointee->size, 1) : 1;
  const Naming naming = namer_.name({value, size, address}, memory_);
  if (!naming.path.isNamed() && !memory_.contains(value))
    return fmt::format("address#{}", namer_.ordinal("address", value));
  const std::string text = naming.path.addressText(naming.unnamed);
  return identity.empty() || !naming.path.isNamed() ? text : text + " (" + identity + ")";
}

std::string ValuePrinter::enumerator(const Type& type, Bytes value) {
  const std::string name = code_.qualifiedName(type.die);
  const std::size_t bits = std::min<std::size_t>(value.size() * 8, 64);
  const auto number = signExtend(load<std::uint64_t>(value), bits);
  for (Die each = type.die.firstChild(); each; each = each.nextSibling()) {
    const auto constant = each.number(DW_AT_const_value);
    if (!constant || signExtend(*constant, bits) != number) continue;
    return (type.die.has(DW_AT_enum_class) ? name + "::" : "") + std::string(each.name());
  }
  const std::string digits = integer(value, types_.typeOf(type.die).kind != Kind::Unsigned, 0);
  return type.name.empty() ? digits : name + "(" + digits + ")";
}

std::string ValuePrinter::bitField(const Member& member, Bytes record) {
  const auto window = load<__uint128_t>(record.subspan(std::min(member.firstBit / 8, record.size())));
  const std::size_t bits = std::min<std::size_t>(member.bits, 120);
  __uint128_t field = (window >> member.firstBit % 8) & ((__uint128_t{1} << bits) - 1);
  if (member.type->kind == Kind::Signed) field = signExtend(field, bits);
  return print(member.type,
               std::as_bytes(std::span(&field, 1)).first(std::min(member.type->size, sizeof field)), 0);
}

std::string ValuePrinter::array(const Type* element, std::size_t stride, Bytes value,
                                std::uintptr_t address) {
  std::string text;
  for (std::size_t at = 0; at < value.size(); at += stride) {
    if (at != 0) text += ", ";
    if (at == kMaxElementsShown * stride) return "{" + text + "...}";
    text += print(element, value.subspan(at, std::min(stride, value.size() - at)), address + at);
  }
  return "{" + text + "}";
}

std::string ValuePrinter::record(const Type& type, Bytes value, std::uintptr_t address) {
  std::string text;
  for (const Member& member : type.members) {
    if (member.bits == 0 && member.offset + member.type->size > value.size()) continue;
    std::string shown = member.bits != 0 ? bitField(member, value)
                                         : print(member.type, value.subspan(member.offset, member.type->size),
                                                 address + member.offset);
    // A wrapper, such as std::atomic, reads as the value in it.
    if (member.isHidden && type.members.size() == 1) return shown;
    if (!text.empty()) text += ", ";
    text += member.isHidden ? shown : std::string(member.name) + ": " + shown;
    if (type.kind == Kind::Union) break;
  }
  return "{" + text + "}";
}

}  // namespace heddle::symbols
