// Hooks for the memory and the clock that inline assembly and the processor's intrinsics use.
#include <llvm/IR/InlineAsm.h>

#include "runtime/toolchain/assembly_text.hpp"
#include "runtime/toolchain/clang_plugin/passes.hpp"

namespace heddle {
namespace {

using namespace llvm;

void noteAssemblyAccess(CallBase& call, Value* address, std::uint64_t size, bool writes) {
  if (address->getType()->getPointerAddressSpace() != 0) return;
  IRBuilder<> builder(&call);
  callHook(builder, kAssemblyHook, {address, builder.getInt64(size), builder.getInt32(writes ? 1 : 0)});
}

void noteAssembly(CallBase& call, const InlineAsm& assembly) {
  const std::string text = llvm::StringRef(assembly.getAsmString()).str();
  if (!mayAccessMemory(text.c_str())) return;
  auto* bytes = PointerType::getUnqual(Type::getInt8Ty(call.getContext()));
  if (followsRegister(text.c_str())) noteAssemblyAccess(call, ConstantPointerNull::get(bytes), 0, true);
  unsigned number = 0;
  for (const InlineAsm::ConstraintInfo& constraint : assembly.ParseConstraints()) {
    if (constraint.isIndirect) {
      Type* type = call.getAttributes().getParamElementType(number);
      const DataLayout& layout = call.getModule()->getDataLayout();
      const std::uint64_t size =
          type != nullptr && type->isSized() ? std::uint64_t{layout.getTypeStoreSize(type)} : 0;
      noteAssemblyAccess(call, call.getArgOperand(number), size, constraint.Type == InlineAsm::isOutput);
    }
    if (constraint.isIndirect || constraint.Type == InlineAsm::isInput) ++number;
  }
}

void noteIntrinsic(CallBase& call, const std::string& name) {
  if (!mentionsAny(name.c_str(), {"llvm.x86.", "llvm.masked."}) || isCacheHint(name.c_str())) return;
  for (Value* argument : call.args()) {
    if (argument->getType()->isPointerTy()) noteAssemblyAccess(call, argument, 0, !call.onlyReadsMemory());
  }
}

/// False if it is something else.
bool replaceCycleCounter(CallInst& call) {
  const auto* assembly = dyn_cast<InlineAsm>(call.getCalledOperand());
  const bool givesHalves = assembly != nullptr && StringRef(assembly->getAsmString()) == "rdtsc" &&
                           StringRef(assembly->getConstraintString()).find("={ax},={dx},~") == 0 &&
                           all_of(call.getType()->subtypes(), [](Type* half) { return half->isIntegerTy(); });
  if (!givesHalves && !isCallOf(call, "llvm.x86.rdtsc")) return false;
  IRBuilder<> builder(&call);
  Value* cycles = callRuntime(builder, kCycleCounterHook, {}, builder.getInt64Ty());
  Value* result = givesHalves ? UndefValue::get(call.getType()) : cycles;
  for (unsigned index = 0; givesHalves && index < 2; ++index) {
    Value* half = builder.CreateTrunc(builder.CreateLShr(cycles, 32ULL * index), builder.getInt32Ty());
    result = builder.CreateInsertValue(
        result, builder.CreateZExtOrTrunc(half, call.getType()->getStructElementType(index)), index);
  }
  call.replaceAllUsesWith(result);
  call.eraseFromParent();
  return true;
}

}  // namespace

void addAssemblyHooks(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (isa<CallInst>(instruction) && replaceCycleCounter(cast<CallInst>(instruction))) continue;
    auto* call = dyn_cast<CallBase>(&instruction);
    if (call == nullptr) continue;
    if (const auto* assembly = dyn_cast<InlineAsm>(call->getCalledOperand())) noteAssembly(*call, *assembly);
    if (isa<IntrinsicInst>(call)) noteIntrinsic(*call, call->getCalledFunction()->getName().str());
  }
}

}  // namespace heddle
