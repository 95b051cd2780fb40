#include "explorer/symbols/types.hpp"

#include <algorithm>

namespace heddle::symbols {
namespace {

using Kind = Type::Kind;

constexpr std::size_t kMaxPointersPerType = 4096;

Kind scalarKind(const Die& die) {
  switch (die.number(DW_AT_encoding).value_or(0)) {
    case DW_ATE_boolean: return Kind::Boolean;
    case DW_ATE_float: return Kind::Floating;
    case DW_ATE_signed:
    case DW_ATE_signed_char: return Kind::Signed;
    default: return Kind::Unsigned;
  }
}

std::size_t firstBitOf(const Die& field, const Member& member) {
  if (const auto bit = field.number(DW_AT_data_bit_offset)) return *bit;
  // The older form counts from the most significant bit of the storage unit.
  const std::size_t unitEnd = member.offset + field.number(DW_AT_byte_size).value_or(member.type->size);
  return unitEnd * 8 - field.number(DW_AT_bit_offset).value_or(0) - member.bits;
}

bool derivesFrom(const Type& type, const Type& base) {
  return std::ranges::any_of(type.members, [&](const Member& member) {
    return member.name.empty() &&
           (member.type->die.name() == base.die.name() || derivesFrom(*member.type, base));
  });
}

}  // namespace

bool isReserved(std::string_view name) {
  return name.size() > 1 && name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
}

const Type& Types::typeOf(const Die& die) {
  Die type = die.reference(DW_AT_type);
  if (type && dwarf_peel_type(type.raw(), type.raw()) != 0) type = {};
  if (type.has(DW_AT_signature)) type = type.reference(DW_AT_signature);
  auto [entry, isNew] = types_.try_emplace(type.key());
  Type& result = entry->second;
  if (isNew) result = build(type.isRecord() && type.has(DW_AT_declaration) ? definitionOf(type) : type);
  return result;
}

Type Types::build(const Die& die) {
  Type type{.name = withoutTemplateArguments(die.name()),
            .size = die.number(DW_AT_byte_size).value_or(0),
            .die = die};
  switch (die.tag()) {
    case DW_TAG_base_type: type.kind = scalarKind(die); break;
    case DW_TAG_enumeration_type: type.kind = Kind::Enumeration; break;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      type.kind = die.tag() == DW_TAG_pointer_type ? Kind::Pointer : Kind::Reference;
      type.size = sizeof(void*);
      break;
    case DW_TAG_array_type: return buildArray(die.firstChild(), typeOf(die));
    case DW_TAG_union_type:
      type.kind = Kind::Union;
      addMembers(type);
      break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
      // libstdc++ keeps a value, such as make_shared's or a future's, in the raw bytes of one of these.
      if (type.name == "__aligned_buffer" || type.name == "__aligned_membuf") {
        return typeOf(die.firstChild(DW_TAG_template_type_parameter));
      }
      type.kind = die.isClosure() ? Kind::Closure : Kind::Record;
      addMembers(type);
      break;
    default: break;
  }
  return type;
}

Type Types::buildArray(const Die& subrange, const Type& element) {
  const Die inner = subrange ? subrange.nextSibling() : Die();
  const Type& row = inner ? innerArrays_.emplace_back(buildArray(inner, element)) : element;
  const auto last = subrange.number(DW_AT_upper_bound);
  const std::size_t count = last ? *last + 1 : subrange.number(DW_AT_count).value_or(0);
  return {.kind = Kind::Array, .size = count * row.size, .element = &row, .isOpenEnded = count == 0};
}

void Types::addMembers(Type& record) {
  for (Die field = record.die.firstChild(); field; field = field.nextSibling()) {
    if (field.tag() != DW_TAG_member && field.tag() != DW_TAG_inheritance) continue;
    // Static members lie elsewhere, and virtual bases at no fixed offset.
    if (field.has(DW_AT_declaration) || field.has(DW_AT_virtuality)) continue;
    Member member{.name = field.name(),
                  .type = &typeOf(field),
                  .offset = field.number(DW_AT_data_member_location).value_or(0),
                  .bits = field.number(DW_AT_bit_size).value_or(0)};
    if (member.type->kind == Kind::Record && member.type->members.empty() && member.type->size <= 1) continue;
    if (member.bits != 0) member.firstBit = firstBitOf(field, member);
    if (member.name.starts_with("_vptr")) {
      record.isPolymorphic = true;
      continue;
    }
    if (record.kind == Kind::Closure && member.name.starts_with("__")) member.name.remove_prefix(2);
    member.isHidden =
        member.name.empty() || (isReserved(member.name) && code_.originOf(record.die) != Origin::User);
    record.isPolymorphic |= field.tag() == DW_TAG_inheritance && member.type->isPolymorphic;
    record.isOpenEnded = member.type->isOpenEnded;
    record.members.push_back(member);
  }
}

// A unit may hold only a declaration: of an opaque type, or of a class whose virtual table is elsewhere.
Die Types::definitionOf(const Die& declaration) {
  if (!definitions_) {
    auto& definitions = definitions_.emplace();
    for (Module& module : modules_.all()) {
      for (const Die& unit : module.units()) {
        unit.forEachDeclaration([&](const Die& die) {
          if (die.isRecord() && !die.has(DW_AT_declaration)) definitions.emplace(die.name(), die);
        });
      }
    }
  }
  if (declaration.name().empty()) return {};
  const auto [first, last] = definitions_->equal_range(declaration.name());
  const auto found = std::find_if(first, last, [&](const auto& entry) {
    return code_.qualifiedName(entry.second) == code_.qualifiedName(declaration);
  });
  return found != last ? found->second : Die();
}

const std::vector<PointerSlot>& Types::pointersIn(const Type& type) {
  auto [entry, isNew] = pointers_.try_emplace(&type);
  std::vector<PointerSlot>& slots = entry->second;
  if (!isNew) return slots;
  const auto addPart = [&](const Type& part, std::size_t offset) {
    for (const PointerSlot& slot : pointersIn(part)) {
      if (slots.size() < kMaxPointersPerType) slots.push_back({offset + slot.offset, slot.pointee});
    }
  };
  if (type.kind == Kind::Pointer || type.kind == Kind::Reference) {
    const Type& pointee = typeOf(type.die);
    if (pointee.size != 0) slots.push_back({0, &pointee});
  } else if (type.kind == Kind::Array && !pointersIn(*type.element).empty()) {
    for (std::size_t at = 0; at < type.size && slots.size() < kMaxPointersPerType; at += type.element->size) {
      addPart(*type.element, at);
    }
  }
  for (const Member& member : type.members) {
    // A vector's elements are counted from its start, not from these.
    if (member.name == "_M_finish" || member.name == "_M_end_of_storage") continue;
    addPart(*member.type, member.offset);
  }
  return slots;
}

// The demangler and the compilers spell template arguments differently, so the table's name is no key.
// Its class is the most derived one among its functions' `this` parameters.
const Type* Types::classOfTable(const ElfSymbol& table, const Memory& memory) {
  auto [entry, isNew] = tableClasses_.try_emplace(table.range.begin);
  const Type*& best = entry->second;
  if (!isNew) return best;
  for (std::uintptr_t slot = table.range.begin; slot < table.range.end; slot += sizeof slot) {
    const Die self = code_.functionAt(memory.word(slot).value_or(0)).firstChild(DW_TAG_formal_parameter);
    const Type& owner = typeOf(typeOf(self).die);
    if (owner.kind == Kind::Record && (best == nullptr || derivesFrom(owner, *best))) best = &owner;
  }
  return best;
}

std::optional<TypedAddress> Types::dynamicObject(std::uintptr_t address, const Memory& memory) {
  const std::uintptr_t entries = memory.word(address).value_or(0);
  const ElfSymbol* table = modules_.symbolAt(entries);
  if (table == nullptr || !table->name.starts_with("_ZTV")) return std::nullopt;
  const Type* type = classOfTable(*table, memory);
  // Itanium C++ ABI, 2.5.2: the offset to the top of the object is two words before the entries.
  const auto offsetToTop = memory.word(entries - 2 * sizeof entries);
  if (type == nullptr || !offsetToTop) return std::nullopt;
  return TypedAddress{address + *offsetToTop, type};
}

}  // namespace heddle::symbols
