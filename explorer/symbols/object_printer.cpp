#include "explorer/symbols/object_printer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace heddle::symbols {
namespace {

using Kind = Type::Kind;

constexpr std::size_t kMaxElements = 12;
constexpr std::size_t kMaxCharacters = 80;
constexpr std::size_t kMaxDepth = 6;
constexpr std::size_t kMaxLinksFollowed = 100'000;
constexpr std::size_t kWordBytes = sizeof(std::uintptr_t);
constexpr const char* kUnknown = "{...}";

/// The outermost member of that name, among members, bases and their members. Its type is null if there is
/// none.
TypedAddress part(const TypedAddress& object, std::string_view name) {
  if (object.type == nullptr) return {};
  for (const Member& member : object.type->members) {
    if (member.name == name) return {object.address + member.offset, member.type};
  }
  for (const Member& member : object.type->members) {
    if (const TypedAddress found = part({object.address + member.offset, member.type}, name); found.type)
      return found;
  }
  return {};
}

std::span<const std::byte> bytesOf(const TypedAddress& object) {
  return {reinterpret_cast<const std::byte*>(object.address), object.type->size};
}

/// Of the types that need more than a word's, only the alignment of scalars is known.
std::size_t alignmentInNode(const Type& type) {
  std::size_t alignment =
      type.members.empty() && type.element == nullptr && type.size == 16 ? 16 : kWordBytes;
  for (const Member& member : type.members) alignment = std::max(alignment, alignmentInNode(*member.type));
  return alignment;
}

}  // namespace

std::string ObjectPrinter::print(const TypedAddress& object) {
  if (object.type == nullptr || depth_ == kMaxDepth || !source_.isReadable(object.address, object.type->size))
    return kUnknown;
  const Type& type = *object.type;
  switch (type.kind) {
    case Kind::Pointer:
    case Kind::Reference: return wordAt(object.address) == 0 ? "nullptr" : "&...";
    case Kind::Array: return printContiguous(*type.element, object.address, object.address + type.size);
    case Kind::Record: break;
    case Kind::Union:
    case Kind::Closure:
    case Kind::Unknown: return kUnknown;
    default: return scalars_.print(&type, bytesOf(object), object.address);
  }
  ++depth_;
  std::string text = printRecord(object);
  --depth_;
  return text;
}

std::vector<Field> ObjectPrinter::fieldsOf(const TypedAddress& object) {
  std::vector<Field> fields;
  if (!source_.isReadable(object.address, object.type->size)) return fields;
  for (const Member& member : object.type->members) {
    const TypedAddress field{object.address + member.offset, member.type};
    if (member.bits != 0) {
      fields.push_back({std::string(member.name), scalars_.bitField(member, bytesOf(object)),
                        object.address + member.firstBit / 8, (member.firstBit % 8 + member.bits + 7) / 8});
    } else if (member.name.empty() && member.type->kind == Kind::Record) {
      std::ranges::move(fieldsOf(field), std::back_inserter(fields));
    } else if (!member.isHidden && !isSimulators(*member.type, "Disk") &&
               !isSimulators(*member.type, "Timer")) {
      fields.push_back({std::string(member.name), print(field), field.address, member.type->size});
    }
  }
  return fields;
}

std::string ObjectPrinter::printRecord(const TypedAddress& object) {
  const Type& type = *object.type;
  if (isSimulators(type, "Id") || isSimulators(type, "Handle"))
    return source_.nameOfNode(static_cast<int>(wordAt(object.address, sizeof(int))));
  if (code_.qualifiedName(type.die).starts_with("std::"))
    return printLibraryObject(object).value_or(kUnknown);
  std::vector<std::string> parts;
  for (const Field& field : fieldsOf(object)) parts.push_back(field.name + ": " + field.value);
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::optional<std::string> ObjectPrinter::printLibraryObject(const TypedAddress& object) {
  const Type& type = *object.type;
  const std::string_view name = type.name;
  const auto word = [&](std::string_view member) { return wordAt(part(object, member).address); };
  const bool isMap = name.ends_with("map");
  if (name == "basic_string" && templateArgument(type, 0).size == 1)
    return printText(word("_M_p"), word("_M_string_length"));
  if (name == "basic_string_view" && templateArgument(type, 0).size == 1)
    return printText(word("_M_str"), word("_M_len"));
  if (const TypedAddress start = part(object, "_M_start"); name == "vector" && start.type != nullptr) {
    if (start.type->kind != Kind::Pointer) return printBits(object);
    return printContiguous(types_.typeOf(start.type->die), word("_M_start"), word("_M_finish"));
  }
  if (name == "deque") return printDeque(object);
  if (name == "list") {
    const std::uintptr_t head = part(object, "_M_node").address;
    return printChain(templateArgument(type, 0), wordAt(head), head, 2 * kWordBytes, false);
  }
  if (name == "forward_list")
    return printChain(templateArgument(type, 0), word("_M_head"), 0, kWordBytes, false);
  if (const TypedAddress table = part(object, "_M_h");
      name.starts_with("unordered_") && table.type != nullptr)
    return printChain(templateArgument(*table.type, 1), word("_M_before_begin"), 0, kWordBytes, isMap);
  if (isMap || name == "set" || name == "multiset") return printTree(part(object, "_M_t"), isMap);
  if (name == "optional") {
    // The payload comes first, and the flag right after it.
    const Type& held = templateArgument(type, 0);
    return wordAt(object.address + held.size, 1) == 0 ? "none" : print({object.address, &held});
  }
  if (name == "unique_ptr" || name == "shared_ptr") {
    if (name == "unique_ptr" && type.size != kWordBytes) return std::nullopt;
    const std::uintptr_t pointer = wordAt(object.address);
    return pointer == 0 ? "nullptr" : "&" + print({pointer, &templateArgument(type, 0)});
  }
  if (name == "pair")
    return fmt::format("{{{}, {}}}", print(part(object, "first")), print(part(object, "second")));
  if (name == "variant") return printVariant(object);
  if (name == "duration") return printDuration(object);
  // A wrapper, such as an array, an atomic or a queue, reads as what is in it.
  if (type.members.size() != 1 || type.members[0].type->size != type.size) return std::nullopt;
  --depth_;
  std::string text = print({object.address, type.members[0].type});
  ++depth_;
  return text;
}

std::string ObjectPrinter::printList(const Type& element, const Elements& elements, std::size_t count,
                                     bool isMap) {
  std::vector<std::string> parts;
  for (const std::uintptr_t address : elements) {
    const TypedAddress object{address, &element};
    parts.push_back(isMap ? print(part(object, "first")) + ": " + print(part(object, "second"))
                          : print(object));
  }
  if (count > elements.size()) parts.push_back(fmt::format("... {} more", count - elements.size()));
  return isMap ? fmt::format("{{{}}}", fmt::join(parts, ", ")) : fmt::format("[{}]", fmt::join(parts, ", "));
}

std::string ObjectPrinter::printContiguous(const Type& element, std::uintptr_t begin, std::uintptr_t end) {
  if (element.size == 0 || end < begin) return kUnknown;
  const std::size_t count = (end - begin) / element.size;
  Elements elements;
  while (elements.size() < std::min(count, kMaxElements))
    elements.push_back(begin + elements.size() * element.size);
  return printList(element, elements, count);
}

std::string ObjectPrinter::printText(std::uintptr_t begin, std::size_t size) {
  const std::size_t shown = std::min(size, kMaxCharacters);
  if (shown > 0 && !source_.isReadable(begin, shown)) return kUnknown;
  return fmt::format("\"{}\"{}", std::string_view(reinterpret_cast<const char*>(begin), shown),
                     shown < size ? "..." : "");
}

std::string ObjectPrinter::printBits(const TypedAddress& vector) {
  const std::uintptr_t begin = wordAt(part(vector, "_M_start").address);
  const TypedAddress finish = part(vector, "_M_finish");
  const std::size_t count =
      (wordAt(finish.address) - begin) * 8 + wordAt(part(finish, "_M_offset").address, sizeof(unsigned));
  std::vector<std::string> parts;
  for (std::size_t bit = 0; bit < std::min(count, kMaxElements); ++bit)
    parts.emplace_back((wordAt(begin) >> bit & 1) != 0 ? "true" : "false");
  if (count > parts.size()) parts.push_back(fmt::format("... {} more", count - parts.size()));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

std::string ObjectPrinter::printDeque(const TypedAddress& deque) {
  const Type& element = templateArgument(*deque.type, 0);
  const auto word = [&](std::string_view end, std::string_view member) {
    return wordAt(part(part(deque, end), member).address);
  };
  const std::size_t chunk = word("_M_start", "_M_last") - word("_M_start", "_M_first");
  if (element.size == 0 || chunk == 0) return kUnknown;
  const std::uintptr_t chunks = word("_M_start", "_M_node");
  const std::size_t begin = word("_M_start", "_M_cur") - word("_M_start", "_M_first");
  const std::size_t end = (word("_M_finish", "_M_node") - chunks) / kWordBytes * chunk +
                          word("_M_finish", "_M_cur") - word("_M_finish", "_M_first");
  Elements elements;
  for (std::size_t at = begin; at < end && elements.size() < kMaxElements; at += element.size)
    elements.push_back(wordAt(chunks + at / chunk * kWordBytes) + at % chunk);
  return printList(element, elements, (end - begin) / element.size);
}

std::string ObjectPrinter::printTree(const TypedAddress& tree, bool isMap) {
  // A node is its colour, parent, left and right child, and value. The header's parent is the root.
  constexpr std::size_t kParent = kWordBytes, kLeft = 2 * kWordBytes, kRight = 3 * kWordBytes,
                        kValue = 4 * kWordBytes;
  constexpr std::size_t kMaxHeight = 128;
  if (tree.type == nullptr) return kUnknown;
  Elements elements;
  Elements ancestors;
  std::uintptr_t node = wordAt(part(tree, "_M_header").address + kParent);
  while ((node != 0 || !ancestors.empty()) && elements.size() < kMaxElements &&
         ancestors.size() < kMaxHeight) {
    if (node != 0) {
      ancestors.push_back(std::exchange(node, wordAt(node + kLeft)));
      continue;
    }
    elements.push_back(ancestors.back() + kValue);
    node = wordAt(ancestors.back() + kRight);
    ancestors.pop_back();
  }
  return printList(templateArgument(*tree.type, 1), elements, wordAt(part(tree, "_M_node_count").address),
                   isMap);
}

std::string ObjectPrinter::printChain(const Type& element, std::uintptr_t first, std::uintptr_t end,
                                      std::size_t linkBytes, bool isMap) {
  const std::size_t offset = std::max(linkBytes, alignmentInNode(element));
  Elements elements;
  std::size_t count = 0;
  for (std::uintptr_t node = first; node != end && node != 0 && count < kMaxLinksFollowed;
       node = wordAt(node)) {
    if (count++ < kMaxElements) elements.push_back(node + offset);
  }
  return printList(element, elements, count, isMap);
}

std::string ObjectPrinter::printVariant(const TypedAddress& variant) {
  // Its storage is a union of the first alternative and the rest, each at the variant's own address.
  const TypedAddress index = part(variant, "_M_index");
  TypedAddress rest = part(variant, "_M_u");
  if (index.type == nullptr) return kUnknown;
  for (std::size_t left = wordAt(index.address, index.type->size); left > 0 && rest.type != nullptr; --left)
    rest = part(rest, "_M_rest");
  const TypedAddress held = part(part(rest, "_M_first"), "_M_storage");
  if (held.type == nullptr) return kUnknown;
  const bool isUsers = held.type->kind == Kind::Record && code_.originOf(held.type->die) == Origin::User;
  return std::string(isUsers ? held.type->name : "") + print(held);
}

std::string ObjectPrinter::printDuration(const TypedAddress& duration) {
  const TypedAddress ticks = part(duration, "__r");
  const std::string_view name = duration.type->die.name();
  const std::size_t numerator = name.find_first_of("0123456789", name.rfind("ratio<"));
  const std::size_t denominator = name.find(' ', numerator);
  if (ticks.type == nullptr || denominator == std::string_view::npos) return kUnknown;
  const auto number = [](const std::string& digits) { return std::strtod(digits.c_str(), nullptr); };
  return fmt::format("{}ms", number(print(ticks)) * 1000 * number(std::string(name.substr(numerator))) /
                                 number(std::string(name.substr(denominator))));
}

const Type& ObjectPrinter::templateArgument(const Type& type, std::size_t index) {
  Die argument = type.die.firstChild();
  while (argument && (argument.tag() != DW_TAG_template_type_parameter || index-- > 0))
    argument = argument.nextSibling();
  return types_.typeOf(argument);
}

bool ObjectPrinter::isSimulators(const Type& type, std::string_view name) const {
  return type.name == name && code_.qualifiedName(type.die).starts_with("heddle::sim::");
}

std::uintptr_t ObjectPrinter::wordAt(std::uintptr_t address, std::size_t size) const {
  std::uintptr_t word = 0;
  if (size <= sizeof word && source_.isReadable(address, size))
    std::memcpy(&word, reinterpret_cast<const void*>(address), size);
  return word;
}

}  // namespace heddle::symbols
