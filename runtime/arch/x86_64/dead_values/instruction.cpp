#include "runtime/arch/x86_64/dead_values/instruction.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <span>

namespace heddle::dead_values {
namespace {

using Kind = Instruction::Kind;

struct Decoded {
  Address address = 0;
  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

  bool readFrom(Address from) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    address = from;
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, reinterpret_cast<const void*>(from),
                                               ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction, operands));
  }

  /// What the first operand designates without the help of a general register, or 0.
  [[nodiscard]] Address fixedAddress() const {
    ZyanU64 result = 0;
    return ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction, operands, address, &result)) ? result : 0;
  }

  [[nodiscard]] Address targetInConstantTable(const code::Module& module) const {
    const bool inTable = operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY && module.isConstant(fixedAddress());
    return inTable ? code::readAt<Address>(fixedAddress()) : 0;
  }
};

Register generalRegister(ZydisRegister name) {
  const ZydisRegister full = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  const bool general = full >= ZYDIS_REGISTER_RAX && full <= ZYDIS_REGISTER_R15;
  return general ? static_cast<Register>(full - ZYDIS_REGISTER_RAX) : None;
}

bool isHighByte(ZydisRegister name) { return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH; }

Operand convert(const ZydisDecodedOperand& operand) {
  const auto size = static_cast<std::uint16_t>(operand.size / 8);
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    return {Operand::Kind::Immediate, None, None, size, operand.imm.value.s};
  }
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    // A vector index is as unknown as one in a general register; the base stands in for it.
    const Register base = generalRegister(operand.mem.base);
    const bool vector = operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    return {Operand::Kind::Memory, base, vector ? base : generalRegister(operand.mem.index), size,
            operand.mem.disp.value};
  }
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && generalRegister(operand.reg.value) != None) {
    return {Operand::Kind::Register, generalRegister(operand.reg.value), None, size};
  }
  return {};
}

void noteRegister(const ZydisDecodedOperand& operand, Instruction& result) {
  const Register index =
      operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? generalRegister(operand.reg.value) : None;
  if (index == None) return;
  const bool high = isHighByte(operand.reg.value);
  const bool conditional = (operand.actions & ZYDIS_OPERAND_ACTION_CONDWRITE) != 0;
  if (conditional || (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) {
    result.read |= operand.size == 8 && !high ? lowByte(index) : whole(index);
    if (operand.size == 64) result.readWhole |= only(index);
  }
  if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
    result.changed |= only(index);
    if (!conditional && !high) result.overwritten |= operand.size >= 32 ? whole(index) : lowByte(index);
  }
}

bool isPlainMove(const Decoded& decoded) {
  const ZydisDecodedOperand& destination = decoded.operands[0];
  const bool toRegister = destination.type == ZYDIS_OPERAND_TYPE_REGISTER;
  if (toRegister && (generalRegister(destination.reg.value) == None || destination.size == 16 ||
                     isHighByte(destination.reg.value))) {
    return false;
  }
  switch (decoded.instruction.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD: return true;
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVUPD:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_MOVSS:
    case ZYDIS_MNEMONIC_MOVSD: return decoded.instruction.meta.category != ZYDIS_CATEGORY_STRINGOP;
    default: return decoded.instruction.meta.category == ZYDIS_CATEGORY_SETCC;
  }
}

/// `xor r, r` and the like name a register without depending on it.
bool ignoresItsOperands(const Decoded& decoded) {
  const ZydisMnemonic mnemonic = decoded.instruction.mnemonic;
  const auto& [first, second] = std::pair{decoded.operands[0], decoded.operands[1]};
  return (mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_SUB ||
          mnemonic == ZYDIS_MNEMONIC_SBB) &&
         first.type == ZYDIS_OPERAND_TYPE_REGISTER && second.type == ZYDIS_OPERAND_TYPE_REGISTER &&
         first.reg.value == second.reg.value;
}

Kind classify(const Decoded& decoded, const Instruction& result) {
  const bool wholeRegister = result.destination.is(Operand::Kind::Register) && result.destination.size == 8;
  switch (decoded.instruction.meta.category) {
    case ZYDIS_CATEGORY_CALL: return Kind::Call;
    case ZYDIS_CATEGORY_UNCOND_BR: return Kind::Jump;
    case ZYDIS_CATEGORY_COND_BR: return Kind::Branch;
    case ZYDIS_CATEGORY_RET: return Kind::Return;
    case ZYDIS_CATEGORY_CMOV:
      return wholeRegister && result.source.is(Operand::Kind::Register) ? Kind::Select : Kind::Compute;
    default: break;
  }
  switch (decoded.instruction.mnemonic) {
    case ZYDIS_MNEMONIC_LEA: return Kind::LoadAddress;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
      return wholeRegister && result.source.is(Operand::Kind::Immediate) ? Kind::AddConstant : Kind::Compute;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST: return Kind::Compare;
    case ZYDIS_MNEMONIC_PUSH: return decoded.instruction.operand_width == 64 ? Kind::Push : Kind::Compute;
    case ZYDIS_MNEMONIC_POP:
      return wholeRegister && result.destination.base != Rsp ? Kind::Pop : Kind::Compute;
    case ZYDIS_MNEMONIC_LEAVE: return Kind::Leave;
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT: return Kind::Stop;
    default: return isPlainMove(decoded) ? Kind::Move : Kind::Compute;
  }
}

bool isArithmetic(const Decoded& decoded) {
  constexpr std::array kMnemonics = {
      ZYDIS_MNEMONIC_ADD,  ZYDIS_MNEMONIC_ADC, ZYDIS_MNEMONIC_SUB,  ZYDIS_MNEMONIC_SBB,  ZYDIS_MNEMONIC_INC,
      ZYDIS_MNEMONIC_DEC,  ZYDIS_MNEMONIC_NEG, ZYDIS_MNEMONIC_IMUL, ZYDIS_MNEMONIC_MUL,  ZYDIS_MNEMONIC_AND,
      ZYDIS_MNEMONIC_OR,   ZYDIS_MNEMONIC_XOR, ZYDIS_MNEMONIC_NOT,  ZYDIS_MNEMONIC_SHL,  ZYDIS_MNEMONIC_SHR,
      ZYDIS_MNEMONIC_SAR,  ZYDIS_MNEMONIC_ROL, ZYDIS_MNEMONIC_ROR,  ZYDIS_MNEMONIC_CDQ,  ZYDIS_MNEMONIC_CQO,
      ZYDIS_MNEMONIC_CDQE, ZYDIS_MNEMONIC_CMP, ZYDIS_MNEMONIC_TEST, ZYDIS_MNEMONIC_PAUSE};
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  return (instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK) == 0 &&
         (instruction.meta.category == ZYDIS_CATEGORY_CMOV ||
          instruction.mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
          std::ranges::count(kMnemonics, instruction.mnemonic) != 0);
}

std::uint32_t strideOf(const Decoded& decoded, const Instruction& result) {
  const Operand& source = result.source;
  const auto constant = static_cast<std::uint32_t>(source.value);
  const std::uint32_t size = std::min(constant, 0U - constant);
  if (result.destination.size < 4) return 0;
  switch (decoded.instruction.mnemonic) {
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC: return 1;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB: return source.is(Operand::Kind::Immediate) ? size : 0;
    case ZYDIS_MNEMONIC_LEA: return source.base != None && source.index == None ? size : 0;
    default: return 0;
  }
}

void noteFlags(const Decoded& decoded, Instruction& result) {
  constexpr ZydisAccessedFlagsMask kTestable =
      ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;
  const ZydisAccessedFlags* flags = decoded.instruction.cpu_flags;
  if (flags == nullptr) return;
  const ZydisAccessedFlagsMask changed = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
  result.testsFlags = flags->tested != 0;
  result.changesFlags = changed != 0;
  // A shift by 0 leaves them alone, and so does a string operation that is repeated 0 times.
  const ZydisInstructionCategory category = decoded.instruction.meta.category;
  result.overwritesFlags = (changed & kTestable) == kTestable && category != ZYDIS_CATEGORY_SHIFT &&
                           category != ZYDIS_CATEGORY_STRINGOP;
}

/// Where a stub of the procedure linkage table leads, or 0 if `address` is not one.
Address stubTarget(Address address, const code::Module& module) {
  Decoded stub;
  if (!module.contains(address) || !stub.readFrom(address)) return 0;
  if (stub.instruction.mnemonic == ZYDIS_MNEMONIC_ENDBR64) return stubTarget(address + 4, module);
  return stub.instruction.mnemonic == ZYDIS_MNEMONIC_JMP ? stub.targetInConstantTable(module) : 0;
}

void findTarget(const Decoded& decoded, const code::Module& module, Instruction& result) {
  const bool direct = decoded.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
  const Address distant =
      direct ? stubTarget(decoded.fixedAddress(), module) : decoded.targetInConstantTable(module);
  result.external = distant != 0 && result.kind != Kind::Branch;
  result.target = result.external ? distant : direct ? decoded.fixedAddress() : 0;
}

}  // namespace

std::optional<Instruction> decode(Address address, const code::Module& module) {
  Decoded decoded;
  if (!decoded.readFrom(address)) return std::nullopt;
  const auto& meta = decoded.instruction.meta;
  if (meta.category == ZYDIS_CATEGORY_SYSCALL || meta.category == ZYDIS_CATEGORY_INTERRUPT ||
      meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) {
    return std::nullopt;
  }
  Instruction result;
  result.length = decoded.instruction.length;
  result.isArithmetic = decoded.instruction.mnemonic == ZYDIS_MNEMONIC_NOP || isArithmetic(decoded);
  if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_NOP) return result;
  noteFlags(decoded, result);
  if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_JZ) result.branchesOnZero = true;
  if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_JNZ) result.branchesOnZero = false;

  const std::span operands(decoded.operands, decoded.instruction.operand_count);
  if (!operands.empty()) result.destination = convert(operands[0]);
  if (operands.size() > 1) result.source = convert(operands[1]);
  result.kind = classify(decoded, result);
  result.pauses = decoded.instruction.mnemonic == ZYDIS_MNEMONIC_PAUSE;
  result.comparesWithOne = decoded.instruction.mnemonic == ZYDIS_MNEMONIC_CMP &&
                           result.source.is(Operand::Kind::Immediate) && result.source.value == 1;
  result.stride = strideOf(decoded, result);

  const bool hasMeaning = result.kind != Kind::Compute && result.kind != Kind::Branch;
  for (const auto& operand :
       hasMeaning ? operands.first(decoded.instruction.operand_count_visible) : operands) {
    noteRegister(operand, result);
  }
  if (ignoresItsOperands(decoded)) result.read = result.readWhole = 0;
  if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_BSF ||
      decoded.instruction.mnemonic == ZYDIS_MNEMONIC_BSR) {
    result.overwritten = 0;  // They keep the destination if the source is zero.
  }

  if (result.kind == Kind::AddConstant && decoded.instruction.mnemonic == ZYDIS_MNEMONIC_SUB) {
    result.source.value = -result.source.value;
  } else if (result.kind == Kind::Call || result.kind == Kind::Jump || result.kind == Kind::Branch) {
    findTarget(decoded, module, result);
  } else if (result.kind == Kind::Compute) {
    // No instruction has more than two memory operands, but they may stand anywhere.
    result.destination = result.source = {};
    for (const auto& operand : operands) {
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
      result.writesMemory |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
      (result.source.is(Operand::Kind::Other) ? result.source : result.destination) = convert(operand);
    }
  }
  return result;
}

}  // namespace heddle::dead_values
