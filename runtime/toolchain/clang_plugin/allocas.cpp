// Calls the hooks of scopes for arrays of variable length, and for the blocks of `alloca`.
//
// A path may reach the end of a scope without passing the allocation. So each site keeps its latest block in
// two variables, whose size is 0 while there is none.
#include <llvm/IR/Dominators.h>

#include "runtime/toolchain/clang_plugin/passes.hpp"

namespace heddle {

using namespace llvm;

namespace {

/// Those that restore a stack pointer which was saved before the array. clang keeps that in a local.
SmallVector<Instruction*> endsOfBlock(AllocaInst& array) {
  SmallVector<Instruction*> ends;
  if (array.getName().find("vla") != 0) return ends;
  const DominatorTree dominators(*array.getFunction());
  const auto savesEarlier = [&](const User* user) {
    return isa<StoreInst>(user) && dominators.dominates(user, &array);
  };
  for (Instruction& instruction : instructions(array.getFunction())) {
    const auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (call == nullptr || call->getIntrinsicID() != Intrinsic::stackrestore) continue;
    const auto* saved = dyn_cast<LoadInst>(call->getArgOperand(0));
    if (saved != nullptr && any_of(saved->getPointerOperand()->users(), savesEarlier))
      ends.push_back(&instruction);
  }
  return ends;
}

}  // namespace

void announceAlloca(AllocaInst& array, ArrayRef<Instruction*> exits) {
  IRBuilder<> builder(array.getNextNode());
  if (array.getDebugLoc()) builder.SetCurrentDebugLocation(array.getDebugLoc());
  Value* element =
      builder.getInt64(array.getModule()->getDataLayout().getTypeAllocSize(array.getAllocatedType()));
  Value* bytes =
      builder.CreateMul(builder.CreateZExtOrTrunc(array.getArraySize(), element->getType()), element);
  callHook(builder, "heddle_begin_scope", {&array, bytes});
  if (exits.empty()) return;

  IRBuilder<> entry(&array.getFunction()->getEntryBlock().front());
  Value* address = entry.CreateAlloca(array.getType());
  Value* size = entry.CreateAlloca(bytes->getType());
  entry.CreateStore(Constant::getNullValue(array.getType()), address);
  entry.CreateStore(entry.getInt64(0), size);
  builder.CreateStore(&array, address);
  builder.CreateStore(bytes, size);
  SmallVector<Instruction*> ends = endsOfBlock(array);
  append_range(ends, exits);
  const DebugLoc declaration = builder.getCurrentDebugLocation();
  for (Instruction* end : ends) {
    builder.SetInsertPoint(end);
    builder.SetCurrentDebugLocation(declaration);
    callHook(builder, "heddle_end_scope",
             {builder.CreateLoad(array.getType(), address), builder.CreateLoad(bytes->getType(), size)});
    builder.CreateStore(builder.getInt64(0), size);
  }
}

}  // namespace heddle
