#include "explorer/symbols/variables.hpp"

#include <algorithm>

namespace heddle::symbols {
namespace {

Root makeRoot(std::string_view name, const Type& type, Piece piece) {
  if (piece.size == 0) piece.size = type.size;
  return {name, &type, piece};
}

/// Judges by the first byte, which spares decoding the location of every local variable.
bool mayBeStatic(const Die& variable) {
  auto location = variable.has(DW_AT_location) ? variable.attribute(DW_AT_location) : std::nullopt;
  Dwarf_Block block;
  if (!location || dwarf_formblock(&*location, &block) != 0 || block.length == 0) return false;
  return block.data[0] < DW_OP_reg0 || block.data[0] > DW_OP_fbreg;
}

/// Such a variable is in scope for DWARF, but its stack slot holds garbage or another variable.
bool isDeclaredAfter(std::uint64_t line, const Die& variable, const Die& function) {
  // Code without a line of its own is given the function's first.
  const bool isKnown = line > function.number(DW_AT_decl_line).value_or(0);
  return isKnown && variable.tag() == DW_TAG_variable && variable.number(DW_AT_decl_line) > line;
}

}  // namespace

bool Variables::isNameable(const Die& variable, const Die& declaredBy) {
  const Origin origin = code_.originOf(declaredBy);
  if (origin == Origin::Implementation) return false;
  return !isReserved(variable.name()) || (origin == Origin::User && !variable.attribute(DW_AT_artificial));
}

void Variables::indexGlobals(Module& module) {
  for (const Die& unit : module.units()) {
    unit.forEachDeclaration([&](const Die& die) {
      if (die.tag() != DW_TAG_variable || !mayBeStatic(die)) return;
      for (const Piece& piece : locate(Expression::at(die, DW_AT_location, 0), {.module = &module})) {
        const bool isDiscarded = piece.kind == Piece::Kind::Address && piece.number == module.bias();
        if (piece.kind == Piece::Kind::Value || isDiscarded) continue;
        const bool isNamed = !die.name().empty() && isNameable(die, die);
        globals_.push_back({isNamed ? code_.qualifiedName(die) : "", &types_.typeOf(die), piece});
      }
    });
  }
}

const Variables::Scope& Variables::scopeAt(std::uintptr_t pc) {
  auto [entry, isNew] = scopes_.try_emplace(pc);
  Scope& scope = entry->second;
  if (!isNew) return scope;
  const CodeIndex::Site& site = code_.siteAt(pc);
  if (site.scopes.empty()) return scope;
  scope.module = modules_.at(pc);
  const std::uintptr_t linked = pc - scope.module->bias();
  scope.frameBase = Expression::at(site.scopes.front(), DW_AT_frame_base, linked);
  Die function;
  auto outerLine = site.lines.rbegin();
  std::uint64_t line = 0;
  for (const Die& block : site.scopes) {
    if (block.tag() != DW_TAG_lexical_block) {
      function = block;
      line = outerLine != site.lines.rend() ? (outerLine++)->line : 0;
    }
    std::vector<Local> locals;
    for (Die die = block.firstChild(); die; die = die.nextSibling()) {
      if (die.tag() != DW_TAG_variable && die.tag() != DW_TAG_formal_parameter) continue;
      if (isDeclaredAfter(line, die, function)) continue;
      const Expression location = Expression::at(die, DW_AT_location, linked);
      if (location.operations.empty()) continue;
      // gcc gives a lambda's call operator no file, but the variables in it have one.
      const bool isNamed = isNameable(die, die.attribute(DW_AT_decl_file) ? die : function);
      locals.push_back({isNamed ? die.name() : "", &types_.typeOf(die), location});
    }
    scope.locals.insert(scope.locals.begin(), locals.begin(), locals.end());
  }
  return scope;
}

void Variables::addGlobals(Memory& memory, std::vector<Root>& roots) {
  for (const Global& global : globals_) {
    const Root root = makeRoot(global.name, *global.type, global.piece);
    if (root.piece.kind == Piece::Kind::Address) {
      roots.push_back(root);
      continue;
    }
    const auto addCopy = [&](std::uintptr_t threadPointer) {
      Piece& piece = roots.emplace_back(root).piece;
      piece.kind = Piece::Kind::Address;
      piece.number += threadPointer;
      memory.add({piece.number, piece.number + piece.size});
    };
    std::ranges::for_each(memory.surroundings().threadPointers, addCopy);
    addCopy(currentThreadPointer());
  }
}

void Variables::addLocals(const Backtrace& stack, const Memory& memory, std::vector<Root>& roots) {
  for (const Frame& frame : stack) {
    if (frame.stackPointer == 0) continue;
    const Scope& scope = scopeAt(frame.pc);
    LocationContext context{.module = scope.module, .memory = &memory, .frame = &frame};
    for (const Piece& base : locate(scope.frameBase, context)) context.frameBase = base.number;
    for (const Local& local : scope.locals) {
      for (const Piece& piece : locate(local.location, context)) {
        if (piece.kind != Piece::Kind::ThreadLocal) roots.push_back(makeRoot(local.name, *local.type, piece));
      }
    }
  }
}

std::vector<Root> Variables::roots(Memory& memory) {
  for (; modulesIndexed_ < modules_.all().size(); ++modulesIndexed_)
    indexGlobals(modules_.all()[modulesIndexed_]);
  const auto stacks = memory.surroundings().stacks;
  std::vector<Root> roots;
  if (!stacks.empty()) addLocals(stacks.front(), memory, roots);
  addGlobals(memory, roots);
  std::stable_partition(roots.begin(), roots.end(), [](const Root& root) { return root.name != "this"; });
  for (std::size_t i = 1; i < stacks.size(); ++i) addLocals(stacks[i], memory, roots);
  return roots;
}

}  // namespace heddle::symbols
