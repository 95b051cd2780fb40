// Hooks for the memory that inline assembly and the processor's intrinsics use.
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

}  // namespace

void addAssemblyHooks(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallBase>(&instruction);
    if (call == nullptr) continue;
    if (const auto* assembly = dyn_cast<InlineAsm>(call->getCalledOperand())) noteAssembly(*call, *assembly);
    if (isa<IntrinsicInst>(call)) noteIntrinsic(*call, call->getCalledFunction()->getName().str());
  }
}

}  // namespace heddle
