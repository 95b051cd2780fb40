#include "runtime/arch/x86_64/dead_values/interpreter.hpp"

#include <bit>

namespace heddle::dead_values {
namespace {

using Kind = Instruction::Kind;
constexpr Offset kWord = 8;
constexpr Offset kLargestAccess = 1 << 20;

constexpr Operand registerOperand(Register index) { return {Operand::Kind::Register, index, None, kWord}; }
constexpr Operand stackWord(Offset distance) { return {Operand::Kind::Memory, Rsp, None, kWord, distance}; }

bool isSavedOnEntry(const Value& value) {
  return std::any_of(kSavedRegisters.begin(), kSavedRegisters.end(),
                     [&](Register index) { return value == Value::onEntry(index); });
}

/// No function is given an address in this register, so its origin can stand for the address of `errno`.
constexpr Register kErrno = R11;

Reach reachThrough(const Value& address) {
  if (!address.exact || address.origins == 0) return Reach::Anywhere;
  return address.mayPointIntoFrame() || address.origins == only(kErrno) ? Reach::Frame : Reach::Arguments;
}

}  // namespace

State State::onEntry() {
  State state;
  for (int index = 0; index < kRegisters; ++index) state.registers[index] = Value::onEntry(index);
  state.registers[Rsp] = state.registers[Rsp].plus(-kWord);
  state.registers[Rsp].viaStackPointer = true;
  return state;
}

bool State::absorb(const State& other) {
  bool changed = false;
  const auto widen = [&](Value& mine, const Value& theirs) {
    if (mine.exact && mine == theirs) return;
    const Value either = join(mine, theirs);
    changed |= either != mine;
    mine = either;
  };
  for (int index = 0; index < kRegisters; ++index) widen(registers[index], other.registers[index]);
  for (auto& [offset, value] : slots) {
    if (!other.slots.contains(offset)) widen(value, {});
  }
  for (const auto& [offset, value] : other.slots) widen(slots[offset], value);
  return changed;
}

BlockEffects Interpreter::run(const Block& block, State& state, bool keepsEffects) {
  state_ = &state;
  BlockEffects result;
  if (keepsEffects) result.effects.reserve(block.instructions.size());
  for (const Instruction& instruction : block.instructions) {
    effect_ = {};
    step(instruction, result);
    if (!at(Rsp).isFrameAddress()) findings_.frame.irregular = true;
    at(Rsp).viaStackPointer = true;
    if (at(Rbp).isFrameAddress() && at(Rbp).low == -2 * kWord) at(Rbp).viaStackPointer = false;
    findings_.summary.reach = std::max(findings_.summary.reach, effect_.reach);
    if (keepsEffects) result.effects.push_back(std::move(effect_));
  }
  return result;
}

void Interpreter::step(const Instruction& instruction, BlockEffects& block) {
  const auto& [destination, source] = std::pair{instruction.destination, instruction.source};
  switch (instruction.kind) {
    case Kind::Move: move(destination, source, instruction.read); break;
    case Kind::LoadAddress: loadAddress(instruction); break;
    case Kind::AddConstant:
      effect_.used |= instruction.read;
      at(destination.base) = displace(at(destination.base), source.value);
      break;
    case Kind::Select:
      effect_.used |= instruction.read;
      at(destination.base) = join(at(destination.base), at(source.base));
      break;
    case Kind::Push:
      move(stackWord(-kWord), destination, instruction.read);
      at(Rsp) = displace(at(Rsp), -kWord);
      break;
    case Kind::Leave: at(Rsp) = at(Rbp); [[fallthrough]];
    case Kind::Pop:
      if (instruction.kind == Kind::Leave) effect_.used |= whole(Rbp);
      move(instruction.kind == Kind::Leave ? registerOperand(Rbp) : destination, stackWord(0), 0);
      at(Rsp) = displace(at(Rsp), kWord);
      break;
    case Kind::Call:
      block.call = describeFrame();
      block.call->mayHaveStackArguments = call(instruction);
      break;
    case Kind::Jump:
      if (!instruction.external) break;
      findings_.summary.mayHaveStackArguments |= call(instruction);
      leaveFunction(block);
      break;
    case Kind::Return:
      effect_.used |= whole(Rax) | whole(Rdx);
      leaveFunction(block);
      break;
    default: compute(instruction);
  }
}

void Interpreter::move(const Operand& destination, const Operand& source, Parts read) {
  const bool wholeWord = destination.size == kWord && source.size == kWord;
  Value value;
  Place from{read};
  if (source.is(Operand::Kind::Immediate)) {
    if (destination.size == kWord || (destination.size == 4 && source.value >= 0)) {
      value = Value::constant(source.value);
    }
  } else if (source.is(Operand::Kind::Register)) {
    if (wholeWord) value = at(source.base);
    if (!wholeWord && source.size == kWord) escape(at(source.base));
  } else if (source.is(Operand::Kind::Memory)) {
    if (const auto bytes = locate(addressOf(source), source.size)) {
      from.bytes = *bytes;
      const auto slot = state_->slots.find(bytes->begin);
      if (wholeWord && slot != state_->slots.end()) value = slot->second;
      if (value.origins == 0) forget(*bytes, false);
    }
  }

  if (destination.is(Operand::Kind::Register)) {
    at(destination.base) = value;
    effect_.overwritten.parts = destination.size == 1 ? lowByte(destination.base) : whole(destination.base);
    effect_.copied = from;
    return;
  }

  const Value address = addressOf(destination);
  const auto bytes = locate(address, destination.size);
  if (!bytes) {
    extendReach(reachThrough(address));
    escape(value);
    effect_.used |= from.parts;
    effect_.read.push_back(from.bytes);
    return;
  }
  forget(*bytes, true);
  effect_.overwritten.bytes = *bytes;
  effect_.copied = from;
  // A compiler may push any register, even one that it has saved already, to make room for a local.
  const auto holdsValue = [&](const auto& slot) { return slot.second == value; };
  if (isSavedOnEntry(value) && std::none_of(state_->slots.begin(), state_->slots.end(), holdsValue)) {
    findings_.frame.localsEnd = std::min(findings_.frame.localsEnd, bytes->begin);
  } else if (address.viaStackPointer && value != Value::onEntry(Rax)) {  // clang pushes rax to align.
    findings_.frame.arguments.push_back(*bytes);
    escape(value);
    return;
  }
  if (value.origins != 0) state_->slots[bytes->begin] = value;
  findings_.storedOrigins |= value.origins;
  if (value.mayPointIntoFrame()) {
    findings_.frame.stored.push_back({bytes->begin, {value.low, value.high + 1}});
  }
}

void Interpreter::loadAddress(const Instruction& instruction) {
  const Value address = addressOf(instruction.source);
  at(instruction.destination.base) = instruction.destination.size == kWord ? address : Value{};
  effect_.overwritten.parts = instruction.overwritten;
  if (address.isFrameAddress()) findings_.frame.taken.push_back(address.low);
}

void Interpreter::compute(const Instruction& instruction) {
  const bool compares = instruction.kind == Kind::Compare;
  for (const Operand& operand : {instruction.destination, instruction.source}) {
    if (!operand.is(Operand::Kind::Memory)) continue;
    const Value address = addressOf(operand);
    touch(address, operand.size, compares);
    if (instruction.writesMemory) extendReach(reachThrough(address));
  }
  effect_.mayWriteWhatItReads = instruction.writesMemory;
  const bool onlyBranches = instruction.kind == Kind::Branch && instruction.read == 0;
  if (!instruction.isArithmetic && !onlyBranches) extendReach(Reach::Anywhere);
  for (int index = 0; index < kRegisters; ++index) {
    if (!compares && (instruction.readWhole & only(index)) != 0) lose(at(index));
    if ((instruction.changed & only(index)) != 0) at(index) = {};
  }
  effect_.used |= instruction.read;
  effect_.overwritten.parts = instruction.overwritten;
}

void Interpreter::leaveFunction(BlockEffects& block) {
  block.returns = true;
  findings_.failed |= !at(Rsp).isFrameAddress() || at(Rsp).low != -kWord;
  for (const Register index : kSavedRegisters) findings_.failed |= at(index) != Value::onEntry(index);
  for (const Register index : kScratchRegisters) {
    Value& result = findings_.summary.onReturn[index];
    result = findings_.returned ? join(result, at(index)) : at(index);
  }
  findings_.returned = true;
}

CallFrame Interpreter::describeFrame() {
  CallFrame frame{at(Rsp), at(Rbp)};
  if (frame.framePointer.mayPointIntoFrame()) effect_.used |= whole(Rbp);  // By the unwinder.
  for (std::size_t number = 0; number < kSavedRegisters.size(); ++number) {
    const Register index = kSavedRegisters[number];
    Place& place = frame.saved[number];
    for (const auto& [offset, value] : state_->slots) {
      if (value == Value::onEntry(index)) place.bytes = {offset, offset + kWord};
    }
    // Between the push and the first use of the register, the unwind table may name either.
    if (at(index) == Value::onEntry(index)) place.parts = whole(index);
    findings_.failed |= place.parts == 0 && place.bytes.empty();
  }
  return frame;
}

/// Says whether the callee may have arguments on the stack.
bool Interpreter::call(const Instruction& instruction) {
  effect_.used |= instruction.read;
  if (instruction.destination.is(Operand::Kind::Memory)) touch(addressOf(instruction.destination), kWord);
  for (const Register index : kScratchRegisters) effect_.overwritten.parts |= whole(index);
  effect_.mayWriteWhatItReads = true;

  if (const KnownCall* known = flow_.known().find(instruction.target)) {
    callKnown(*known);
    return false;
  }

  // gcc may keep a value in any scratch register across a direct call, if it has seen the callee.
  const bool direct = instruction.target != 0 && !instruction.external;
  const auto passed = direct ? std::span<const Register>(kScratchRegisters) : kArgumentRegisters;
  Callee callee{.inputs = effect_.overwritten.parts};
  if (flow_.callees() != nullptr && instruction.target != 0) {
    callee = flow_.callees()->describe(instruction, depth_);
    effect_.overwritten.parts = callee.clobbered;
  }
  effect_.used |= callee.inputs;
  const bool worthEntering =
      callee.mayOnlyDelay || std::any_of(passed.begin(), passed.end(),
                                         [&](Register index) { return (at(index).origins & origins_) != 0; });
  const Summary* summary =
      worthEntering && instruction.target != 0 ? flow_.summarise(instruction.target, depth_) : nullptr;
  if (summary != nullptr) {
    callSummarised(*summary);
    return summary->mayHaveStackArguments;
  }
  extendReach(Reach::Anywhere);
  for (const Register index : passed) escape(at(index));
  for (const Register index : kScratchRegisters) at(index) = {};
  return true;
}

void Interpreter::callKnown(const KnownCall& callee) {
  const std::size_t sizeArgument = callee.arguments.find('n');
  const Value size = sizeArgument == std::string_view::npos ? Value::constant(callee.size)
                                                            : at(kArgumentRegisters[sizeArgument]);
  const bool sized = size.isConstant() && size.low >= 0 && size.low <= kLargestAccess;
  std::optional<Range> written;
  effect_.isRetried = callee.isRetried;
  if (!callee.onlyDelays) extendReach(Reach::Anywhere);
  for (std::size_t number = 0; number < callee.arguments.size(); ++number) {
    const Value& argument = at(kArgumentRegisters[number]);
    const char use = callee.arguments[number];
    effect_.used |= whole(kArgumentRegisters[number]);
    const bool checks = use == 'a' && !(callee.checksRead && flow_.ignoresReads());
    if (checks || (use == 'r' && argument != Value::constant(0))) extendReach(reachThrough(argument));
    if (use == 'a' && argument.isFrameAddress()) effect_.checked = {argument.low, argument.low + 1};
    if (use == 'r' && sized) {
      touch(argument, size.low);
    } else if (use == 'w' && sized) {
      written = locate(argument, size.low);
      if (written && argument.viaStackPointer) findings_.frame.arguments.push_back(*written);
    } else if (use != 'a') {
      escape(argument);
    }
  }
  if (written) {
    forget(*written, true);
    effect_.overwritten.bytes = *written;
  }
  const Value result = callee.returnsFirstArgument ? at(Rdi) : Value{};
  for (const Register index : kScratchRegisters) at(index) = {};
  at(Rax) = callee.returnsErrnoAddress && flow_.callees() != nullptr ? Value::onEntry(kErrno) : result;
}

void Interpreter::callSummarised(const Summary& callee) {
  auto given = state_->registers;
  if (flow_.callees() != nullptr) given[kErrno] = Value::onEntry(kErrno);
  if (callee.reach == Reach::Anywhere) extendReach(Reach::Anywhere);
  for (const Register index : kScratchRegisters) {
    const Range& touched = callee.touched[index];
    if (!touched.empty()) extendReach(reachThrough(given[index]));
    if ((callee.escaped & only(index)) != 0 || (!touched.empty() && !given[index].exact)) {
      escape(given[index]);
    } else if (!touched.empty()) {
      touch(given[index].plus(touched.begin), touched.end - touched.begin);
    }
  }
  for (const Register index : kScratchRegisters) {
    const Value& result = callee.onReturn[index];
    at(index) = {};
    for (const Register origin : kScratchRegisters) {
      if ((result.origins & only(origin)) == 0) continue;
      if (result.exact && (given[origin].exact || result.low == 0)) {
        at(index) = given[origin].exact ? given[origin].plus(result.low) : given[origin];
      } else {
        // It lies somewhere in the same object, and any access through it makes that object escape.
        at(index) = join(at(index), given[origin]);
      }
    }
  }
}

Value Interpreter::addressOf(const Operand& memory) {
  if (memory.base != None) effect_.used |= whole(memory.base);
  const Value base = memory.base != None ? displace(at(memory.base), memory.value) : Value{};
  if (memory.index == None) return base;
  effect_.used |= whole(memory.index);
  lose(base);
  lose(at(memory.index));
  return {};
}

Value Interpreter::displace(const Value& value, Offset distance) {
  if (value.exact) return value.plus(distance);
  if (distance == 0) return value;
  lose(value);
  return {};
}

/// The bytes of this function's locals that an access certainly covers. Any other access is put on record.
std::optional<Range> Interpreter::locate(const Value& address, Offset size) {
  if (address.origins == 0) return std::nullopt;
  if (!address.exact || address.low < -kLargestAccess || address.low > kLargestAccess) {
    lose(address);
    return std::nullopt;
  }
  const Range bytes{address.low, address.low + size};
  if (!address.mayPointIntoFrame()) {
    Range& touched = findings_.summary.touched[std::countr_zero(address.origins)];
    touched = touched.empty() ? bytes
                              : Range{std::min(touched.begin, bytes.begin), std::max(touched.end, bytes.end)};
    return std::nullopt;
  }
  if (bytes.end <= -kWord) return bytes;
  findings_.summary.mayHaveStackArguments = true;
  findings_.failed |= bytes.begin < -kWord;
  return std::nullopt;
}

/// An access that may read and write, and may carry off any address that is stored there.
void Interpreter::touch(const Value& address, Offset size, bool keepsAddresses) {
  const auto bytes = locate(address, size);
  if (!bytes) return;
  effect_.read.push_back(*bytes);
  if (keepsAddresses) return;
  forget(*bytes, false);
  if (address.viaStackPointer) findings_.frame.arguments.push_back(*bytes);
}

/// Stops following the addresses stored in `bytes`. They escape, unless nothing of them is left.
void Interpreter::forget(const Range& bytes, bool overwritten) {
  auto& slots = state_->slots;
  for (auto slot = slots.upper_bound(bytes.begin - kWord); slot != slots.end() && slot->first < bytes.end;) {
    if (!overwritten || slot->first < bytes.begin || slot->first + kWord > bytes.end) escape(slot->second);
    slot = slots.erase(slot);
  }
}

void Interpreter::escape(const Value& value) {
  findings_.summary.escaped |= value.origins;
  if (!value.mayPointIntoFrame()) return;
  findings_.frame.escaped.push_back({value.low, value.high + 1});
  findings_.summary.mayHaveStackArguments |= value.high >= 0;
}

/// The value goes into arithmetic that is not followed. Compilers bias such an address, as in `a[i - 1]`.
void Interpreter::lose(const Value& value) {
  escape(value);
  if (!value.mayPointIntoFrame()) return;
  findings_.frame.indexed = true;
  findings_.summary.mayHaveStackArguments = true;
}

}  // namespace heddle::dead_values
