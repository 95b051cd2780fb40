#include "explorer/symbols/symbols.hpp"

#include <cctype>

#include "explorer/symbols/object_printer.hpp"

namespace heddle {
namespace {

Variable::Format formatOf(const symbols::Type* type) {
  using Format = Variable::Format;
  using Kind = symbols::Type::Kind;
  switch (type != nullptr ? type->kind : Kind::Unknown) {
    case Kind::Unknown:
    case Kind::Signed: return Format::Signed;
    case Kind::Unsigned: return Format::Unsigned;
    case Kind::Boolean: return Format::Boolean;
    case Kind::Floating: return Format::Floating;
    case Kind::Enumeration: return Format::Enumeration;
    case Kind::Pointer:
    case Kind::Reference: return Format::Pointer;
    default: return Format::Record;
  }
}

}  // namespace

struct Symbols::Implementation {
  symbols::Modules modules;
  symbols::CodeIndex code{modules};
  symbols::Types types{modules, code};
  symbols::Namer namer{modules, code, types};

  /// Gives `print` a printer and the typed object.
  template <typename Print>
  auto printObject(std::uintptr_t witness, std::uintptr_t address, const ObjectSource& source, Print print) {
    const Surroundings none;
    symbols::Memory memory(modules, none);
    symbols::ValuePrinter scalars(code, types, namer, memory);
    const symbols::Type& pointer = types.typeOf(code.functionAt(witness).firstChild(DW_TAG_formal_parameter));
    return print(symbols::ObjectPrinter(code, types, scalars, source), {address, &types.typeOf(pointer.die)});
  }
};

Symbols::Symbols() : implementation_(std::make_unique<Implementation>()) {}
Symbols::~Symbols() = default;

const std::vector<SourceLine>& Symbols::linesAt(std::uintptr_t pc) {
  return implementation_->code.siteAt(pc).lines;
}

SourceLine Symbols::userLine(const Backtrace& stack) { return implementation_->code.userLine(stack); }

bool Symbols::haveOneSource(std::uintptr_t one, std::uintptr_t other) {
  const auto placeOf = [&](std::uintptr_t pc) {
    const SourceLine where = userLine({Frame{.pc = pc}});
    return std::tuple(where.file, where.line, implementation_->code.siteAt(pc).column);
  };
  return implementation_->code.siteAt(one).column != 0 && placeOf(one) == placeOf(other);
}

std::vector<StackLine> Symbols::linesOf(const Backtrace& stack) {
  std::vector<StackLine> lines;
  for (const Frame& frame : stack) {
    const symbols::CodeIndex::Site& site = implementation_->code.siteAt(frame.pc);
    for (std::size_t index = 0; index < site.lines.size(); ++index) {
      const symbols::Origin origin = site.origins[index];
      if (site.lines[index].line != 0)
        lines.push_back(
            {&site.lines[index], origin == symbols::Origin::User, origin == symbols::Origin::Implementation});
    }
  }
  return lines;
}

bool showsLibraryInsides(std::string_view text) {
  // How a `Path` spells a library object's parts, and how the `Namer` spells memory that has no type.
  for (const std::string_view mark :
       {" of ", "block#", "temporary", "static data", "unknown memory", "std::", "vtable"}) {
    if (text.find(mark) != std::string_view::npos) return true;
  }
  for (std::size_t at = text.find('_'); at != std::string_view::npos; at = text.find('_', at + 1)) {
    const bool beginsWord =
        at == 0 || (std::isalnum(static_cast<unsigned char>(text[at - 1])) == 0 && text[at - 1] != '_');
    if (beginsWord && symbols::isReserved(text.substr(at))) return true;
  }
  return false;
}

Variable Symbols::variableAt(std::uintptr_t address, std::size_t size, const Surroundings& surroundings) {
  symbols::Memory memory(implementation_->modules, surroundings);
  const symbols::Naming naming =
      implementation_->namer.name({address, std::max<std::size_t>(size, 1)}, memory);
  std::string name = naming.path.text(naming.unnamed);
  const std::size_t ordinal = naming.path.isVague() ? implementation_->namer.ordinal(name, address) : 1;
  if (ordinal > 1) name += " #" + std::to_string(ordinal);
  return {name, formatOf(naming.type), naming.type, address};
}

std::string Symbols::show(const Variable& variable, std::span<const std::byte> value,
                          const Surroundings& surroundings) {
  auto& [modules, code, types, namer] = *implementation_;
  symbols::Memory memory(modules, surroundings);
  return symbols::ValuePrinter(code, types, namer, memory)
      .print(static_cast<const symbols::Type*>(variable.type), value, variable.address);
}

std::vector<Field> Symbols::fieldsOf(std::uintptr_t witness, std::uintptr_t address,
                                     const ObjectSource& source) {
  return implementation_->printObject(
      witness, address, source, [](symbols::ObjectPrinter printer, const symbols::TypedAddress& object) {
        return printer.fieldsOf(object);
      });
}

Field Symbols::objectAt(std::uintptr_t witness, std::uintptr_t address, const ObjectSource& source) {
  return implementation_->printObject(
      witness, address, source, [](symbols::ObjectPrinter printer, const symbols::TypedAddress& object) {
        return Field{"", printer.print(object), object.address, object.type->size};
      });
}

void Symbols::forgetBlocks() { implementation_->namer.forgetBlocks(); }

std::optional<std::string> Symbols::globalName(std::uintptr_t address) {
  implementation_->modules.refresh();
  return implementation_->modules.stableName(address);
}

std::optional<std::uintptr_t> Symbols::globalAddress(const std::string& name) {
  implementation_->modules.refresh();
  return implementation_->modules.stableAddress(name);
}

}  // namespace heddle
