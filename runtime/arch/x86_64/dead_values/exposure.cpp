#include "runtime/arch/x86_64/dead_values/exposure.hpp"

#include <dwarf.h>

#include <limits>

namespace heddle::dead_values {
namespace {

constexpr Offset kBottom = std::numeric_limits<Offset>::min();

struct Object {
  /// Where variables overlap, the later kind holds.
  enum class Kind { Scalar, Record, HoldsArray, Unnamed };
  Range bytes;
  Kind kind = Kind::Unnamed;
  bool exposed = false;
};

/// Null unless the attribute is a single operation that holds throughout its scope.
const Dwarf_Op* soleOperation(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  const bool found = dwarf_attr(&entry, name, &attribute) != nullptr &&
                     dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1;
  return found ? operations : nullptr;
}

bool findType(Dwarf_Die& entry, Dwarf_Die& type) {
  Dwarf_Attribute attribute;
  return dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) != nullptr &&
         dwarf_peel_type(&type, &type) == 0;
}

Object::Kind kindOf(Dwarf_Die& type) {
  switch (dwarf_tag(&type)) {
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: return Object::Kind::Scalar;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
      if (dwarf_hasattr(&type, DW_AT_declaration) == 0) break;
      [[fallthrough]];
    default: return Object::Kind::HoldsArray;
  }
  Dwarf_Die child;
  for (int status = dwarf_child(&type, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    const bool isPart =
        tag == DW_TAG_inheritance || (tag == DW_TAG_member && dwarf_hasattr(&child, DW_AT_declaration) == 0);
    Dwarf_Die part;
    if (isPart && (!findType(child, part) || kindOf(part) == Object::Kind::HoldsArray)) {
      return Object::Kind::HoldsArray;
    }
  }
  return Object::Kind::Record;
}

void addVariable(Dwarf_Die& variable, Offset frameBase, std::vector<Object>& objects) {
  const Dwarf_Op* location = soleOperation(variable, DW_AT_location);
  Dwarf_Die type;
  Dwarf_Word size = 0;
  if (location == nullptr || location->atom != DW_OP_fbreg || !findType(variable, type) ||
      dwarf_aggregate_size(&type, &size) != 0) {
    return;
  }
  const Offset begin = frameBase + static_cast<Offset>(location->number);
  objects.push_back({{begin, begin + static_cast<Offset>(size)}, kindOf(type)});
}

void addVariables(Dwarf_Die& scope, Offset frameBase, std::vector<Object>& objects) {
  Dwarf_Die child;
  for (int status = dwarf_child(&scope, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) addVariable(child, frameBase, objects);
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
      addVariables(child, frameBase, objects);
  }
}

/// Heddle's options keep the compiler from giving two objects one place, so only its units are believed.
std::vector<Object> namedVariables(Dwarf* dwarf, Address entry, Exposure::FunctionsByUnit& index) {
  Dwarf_Die unit;
  if (dwarf == nullptr || dwarf_addrdie(dwarf, entry, &unit) == nullptr || !code::isInstrumented(unit))
    return {};
  const auto [functions, isNew] = index.try_emplace(unit.addr);
  const auto add = [](Dwarf_Die* function, void* all) -> int {
    if (Dwarf_Addr start = 0; dwarf_lowpc(function, &start) == 0)
      static_cast<Exposure::Functions*>(all)->emplace(start, *function);
    return DWARF_CB_OK;
  };
  if (isNew) dwarf_getfuncs(&unit, add, &functions->second, 0);
  const auto function = functions->second.find(entry);
  const Dwarf_Op* base =
      function == functions->second.end() ? nullptr : soleOperation(function->second, DW_AT_frame_base);
  std::vector<Object> objects;
  if (base != nullptr && base->atom == DW_OP_call_frame_cfa) addVariables(function->second, 0, objects);
  if (base != nullptr && base->atom == DW_OP_reg6) addVariables(function->second, -16, objects);
  return objects;
}

/// Merges the variables that overlap, and fills the rest of the locals with unnamed objects.
std::vector<Object> divideFrame(std::vector<Object> variables, Offset localsEnd) {
  std::sort(variables.begin(), variables.end(),
            [](const Object& a, const Object& b) { return a.bytes.begin < b.bytes.begin; });
  std::vector<Object> objects;
  Offset reached = kBottom;
  for (const Object& variable : variables) {
    if (variable.bytes.empty() || variable.bytes.end > localsEnd) continue;
    if (variable.bytes.begin > reached) objects.push_back({{reached, variable.bytes.begin}});
    if (variable.bytes.begin >= reached) objects.push_back(variable);
    reached = std::max(reached, variable.bytes.end);
    objects.back().bytes.end = reached;
    objects.back().kind = std::max(objects.back().kind, variable.kind);
  }
  if (reached < localsEnd) objects.push_back({{reached, localsEnd}});
  return objects;
}

/// An address just past an object may be the end of an array in it. An object without one is taken not to
/// be read through such an address alone.
bool mayBeEndOf(const Object& object, const Range& addresses, const FrameUse& frame) {
  if (object.kind < Object::Kind::HoldsArray || object.bytes.end != addresses.begin) return false;
  return object.kind == Object::Kind::HoldsArray ||
         std::any_of(frame.taken.begin(), frame.taken.end(), [&](Offset address) {
           return object.bytes.overlaps({address, address + 1});
         });
}

}  // namespace

std::vector<Range> Exposure::exposedBytes(Address entry, const FrameUse& frame) {
  if (!frame.hasEscapes()) return {};
  const auto module = code::moduleAt(entry);
  if (frame.irregular || !module) return {{kBottom, frame.localsEnd}};
  code::ModuleFile& file = files_.try_emplace(module->bias, *module).first->second;
  std::vector<Object> objects =
      divideFrame(namedVariables(file.debugInfo(), entry - module->bias, functions_), frame.localsEnd);

  std::vector<Range> exposed;
  std::vector<Range> pending = frame.escaped;
  while (!pending.empty()) {
    const Range addresses = pending.back();
    pending.pop_back();
    for (Object& object : objects) {
      const bool reached = object.bytes.overlaps(addresses) || mayBeEndOf(object, addresses, frame) ||
                           (frame.indexed && object.kind != Object::Kind::Scalar);
      if (object.exposed || !reached) continue;
      object.exposed = true;
      exposed.push_back(object.bytes);
      for (const StoredAddress& stored : frame.stored) {
        if (object.bytes.overlaps({stored.slot, stored.slot + 8})) pending.push_back(stored.targets);
      }
    }
  }
  return exposed;
}

}  // namespace heddle::dead_values
