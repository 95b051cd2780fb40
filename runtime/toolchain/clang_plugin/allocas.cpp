// Calls the hooks of scopes for arrays of variable length, and for the blocks of `alloca`.
//
// A path may reach the end of a scope without passing the allocation. So each site keeps the bounds of its
// blocks in two variables, which are 0 while there is none. The stack grows downwards.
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

  Type* word = bytes->getType();
  IRBuilder<> entry(&array.getFunction()->getEntryBlock().front());
  Value* bottom = entry.CreateAlloca(word);
  Value* top = entry.CreateAlloca(word);
  const auto clear = [&](IRBuilder<>& at) {
    for (Value* bound : {bottom, top}) at.CreateStore(at.getInt64(0), bound);
  };
  clear(entry);
  Value* address = builder.CreatePtrToInt(&array, word);
  builder.CreateStore(address, bottom);
  builder.CreateStore(builder.CreateBinaryIntrinsic(Intrinsic::umax, builder.CreateLoad(word, top),
                                                    builder.CreateAdd(address, bytes)),
                      top);

  SmallVector<Instruction*> ends = endsOfBlock(array);
  append_range(ends, exits);
  const DebugLoc declaration = builder.getCurrentDebugLocation();
  for (Instruction* end : ends) {
    builder.SetInsertPoint(end);
    builder.SetCurrentDebugLocation(declaration);
    address = builder.CreateLoad(word, bottom);
    callHook(builder, "heddle_end_scope",
             {builder.CreateIntToPtr(address, array.getType()),
              builder.CreateSub(builder.CreateLoad(word, top), address)});
    clear(builder);
  }
}

}  // namespace heddle
