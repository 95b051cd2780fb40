#include "explorer/symbols/location.hpp"

namespace heddle::symbols {
namespace {

using Word = std::optional<std::uintptr_t>;

/// `number` is from the x86-64 psABI's DWARF register mapping.
Word registerValue(const Frame* frame, std::uint64_t number) {
  if (frame == nullptr) return std::nullopt;
  const auto saved = [&](SavedRegister which) { return frame->registers[static_cast<std::size_t>(which)]; };
  switch (number) {
    case 3: return saved(SavedRegister::Rbx);
    case 6: return saved(SavedRegister::Rbp);
    case 7: return frame->stackPointer;
    case 12: return saved(SavedRegister::R12);
    case 13: return saved(SavedRegister::R13);
    case 14: return saved(SavedRegister::R14);
    case 15: return saved(SavedRegister::R15);
    default: return std::nullopt;
  }
}

Word sum(Word a, Word b) { return a && b ? Word(*a + *b) : std::nullopt; }

/// The stack machine, for one piece.
class Machine {
 public:
  Machine(const Expression& expression, const LocationContext& context)
      : attribute_(expression.attribute), context_(context) {}

  void run(const Dwarf_Op& operation) {
    if (failed_) return;
    if (operation.atom == DW_OP_stack_value) {
      kind_ = Piece::Kind::Value;
    } else if (const Word value = evaluate(operation)) {
      stack_.push_back(*value);
    } else {
      failed_ = true;
    }
  }

  /// Adds the piece, if it is known, and gets ready for the next.
  void finish(std::size_t offset, std::size_t size, std::vector<Piece>& pieces) {
    if (!failed_ && !stack_.empty()) pieces.push_back({kind_, stack_.back(), offset, size});
    stack_.clear();
    kind_ = Piece::Kind::Address;
    failed_ = false;
  }

 private:
  Word pop() {
    if (stack_.empty()) return std::nullopt;
    const std::uintptr_t top = stack_.back();
    stack_.pop_back();
    return top;
  }

  Word indexedAddress(const Dwarf_Op& operation) {
    Dwarf_Attribute entry;
    Dwarf_Addr address = 0;
    const bool found =
        dwarf_getlocation_attr(&attribute_, &operation, &entry) == 0 && dwarf_formaddr(&entry, &address) == 0;
    return found ? Word(address) : std::nullopt;
  }

  Word binary(unsigned atom) {
    const Word right = pop();
    const Word left = pop();
    if (!left || !right) return std::nullopt;
    switch (atom) {
      case DW_OP_plus: return *left + *right;
      case DW_OP_minus: return *left - *right;
      case DW_OP_mul: return *left * *right;
      case DW_OP_and: return *left & *right;
      case DW_OP_shl: return *right < 64 ? *left << *right : 0;
      default: return std::nullopt;
    }
  }

  Word evaluate(const Dwarf_Op& operation) {
    const unsigned atom = operation.atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return atom - DW_OP_lit0;
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return operation.number;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
      return sum(registerValue(context_.frame, atom - DW_OP_breg0), operation.number);
    }
    if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31) {
      kind_ = Piece::Kind::Value;
      return registerValue(context_.frame, atom - DW_OP_reg0);
    }
    switch (atom) {
      case DW_OP_addr: return context_.module->bias() + operation.number;
      case DW_OP_addrx: return sum(context_.module->bias(), indexedAddress(operation));
      case DW_OP_fbreg: return sum(context_.frameBase, operation.number);
      case DW_OP_plus_uconst: return sum(pop(), operation.number);
      case DW_OP_call_frame_cfa:
        return context_.frame != nullptr && context_.frame->cfa != 0 ? Word(context_.frame->cfa)
                                                                     : std::nullopt;
      case DW_OP_deref: {
        const Word address = pop();
        return address && context_.memory != nullptr ? context_.memory->word(*address) : std::nullopt;
      }
      case DW_OP_form_tls_address:
      case DW_OP_GNU_push_tls_address:
        kind_ = Piece::Kind::ThreadLocal;
        return sum(pop(), context_.module->threadLocalOffset());
      default: return binary(atom);
    }
  }

  Dwarf_Attribute attribute_;
  const LocationContext& context_;
  std::vector<std::uintptr_t> stack_;
  Piece::Kind kind_ = Piece::Kind::Address;
  bool failed_ = false;
};

}  // namespace

Expression Expression::at(const Die& die, unsigned code, std::uintptr_t linked) {
  auto attribute = die.attribute(code);
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (!attribute || dwarf_getlocation_addr(&*attribute, linked, &operations, &count, 1) != 1) return {};
  return {*attribute, {operations, count}};
}

std::vector<Piece> locate(const Expression& expression, const LocationContext& context) {
  std::vector<Piece> pieces;
  Machine machine(expression, context);
  std::size_t offset = 0;
  for (const Dwarf_Op& operation : expression.operations) {
    if (operation.atom == DW_OP_bit_piece) return pieces;
    if (operation.atom == DW_OP_piece) {
      machine.finish(offset, operation.number, pieces);
      offset += operation.number;
    } else {
      machine.run(operation);
    }
  }
  machine.finish(0, 0, pieces);
  return pieces;
}

}  // namespace heddle::symbols
