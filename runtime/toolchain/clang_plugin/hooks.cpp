// Calls of the runtime. To the optimiser a hook may change any shared memory, so it neither drops one nor
// moves an access across one. Those on a function's private locals are taken out again once inlining has
// shown which they are, and the locals can then live in registers.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>

#include "runtime/toolchain/clang_plugin/passes.hpp"

namespace heddle {

using namespace llvm;

namespace {

/// Whether some path uses the local after its end. The runtime has to tell whether that path is taken.
bool isOutlived(const Value* object) {
  SmallPtrSet<const Instruction*, 16> calls;
  SmallVector<const Instruction*> pending;
  for (const CallBase* call : callsOn(object)) {
    if (isCallOf(*call, "heddle_end_scope")) {
      pending.push_back(call);
    } else if (!call->isLifetimeStartOrEnd()) {
      calls.insert(call);
    }
  }
  SmallPtrSet<const BasicBlock*, 16> seen;
  while (!pending.empty()) {
    const Instruction* at = pending.pop_back_val();
    while (!calls.contains(at) && !at->isTerminator()) at = at->getNextNode();
    if (calls.contains(at)) {
      if (!isCallOf(*cast<CallBase>(at), "heddle_begin_scope")) return true;
      continue;
    }
    for (const BasicBlock* next : successors(at)) {
      if (seen.insert(next).second) pending.push_back(&next->front());
    }
  }
  return false;
}

}  // namespace

bool isCallOf(const CallBase& call, StringRef name) {
  return call.getCalledFunction() != nullptr && call.getCalledFunction()->getName() == name;
}

SmallVector<const CallBase*> callsOn(const Value* object) {
  SmallVector<const CallBase*> calls;
  SmallPtrSet<const Value*, 16> seen{object};
  for (SmallVector<const Value*> pending{object}; !pending.empty();) {
    for (const User* user : pending.pop_back_val()->users()) {
      if (!seen.insert(user).second) continue;
      if (isa<GetElementPtrInst, BitCastInst, PHINode, SelectInst>(user)) pending.push_back(user);
      if (const auto* call = dyn_cast<CallBase>(user)) calls.push_back(call);
    }
  }
  return calls;
}

CallInst* callRuntime(IRBuilder<>& builder, const Twine& name, ArrayRef<Value*> arguments, Type* result) {
  SmallVector<Value*> values;
  SmallVector<Type*> types;
  for (Value* value : arguments) {
    if (value->getType()->isPointerTy())
      value = builder.CreatePointerCast(value, PointerType::getUnqual(builder.getInt8Ty()));
    values.push_back(value);
    types.push_back(value->getType());
  }
  FunctionType* type = FunctionType::get(result != nullptr ? result : builder.getVoidTy(), types, false);
  Module* module = builder.GetInsertBlock()->getModule();
  CallInst* call = builder.CreateCall(module->getOrInsertFunction(name.str(), type), values);
  call->setDoesNotThrow();
  return call;
}

void callHook(IRBuilder<>& builder, const Twine& name, ArrayRef<Value*> arguments) {
  CallInst* call = callRuntime(builder, name, arguments);
  call->addParamAttr(0, Attribute::NoCapture);
  call->addFnAttr(Attribute::get(builder.getContext(), kHookAttribute));
}

bool isPrivate(const Value* object) {
  const auto* parameter = dyn_cast<Argument>(object);
  if (!isa<AllocaInst>(object) && (parameter == nullptr || !parameter->hasByValAttr())) return false;
  SmallPtrSet<const Value*, 16> seen{object};
  for (SmallVector<const Value*> pending{object}; !pending.empty();) {
    for (const Use& use : pending.pop_back_val()->uses()) {
      const User* user = use.getUser();
      if (isa<GetElementPtrInst, BitCastInst, PHINode, SelectInst>(user)) {
        if (seen.insert(user).second) pending.push_back(user);
      } else if (const auto* call = dyn_cast<CallBase>(user)) {
        if (!call->isArgOperand(&use)) return false;
        const unsigned number = call->getArgOperandNo(&use);
        if (!call->doesNotCapture(number) && !call->isByValArgument(number)) return false;
      } else if (isa<StoreInst>(user)) {
        if (use.getOperandNo() != StoreInst::getPointerOperandIndex()) return false;
      } else if (!isa<LoadInst, ICmpInst>(user)) {
        return false;
      }
    }
  }
  return true;
}

bool dropPrivateHooks(Function& function) {
  DenseMap<const Value*, bool> known;
  const auto isKnownPrivate = [&](const Value* object) {
    const auto [entry, isNew] = known.try_emplace(object, false);
    if (isNew) entry->second = isPrivate(object) && !isOutlived(object);
    return entry->second;
  };
  SmallVector<Instruction*> dropped;
  for (Instruction& instruction : instructions(function)) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    if (call == nullptr || !call->hasFnAttr(kHookAttribute)) continue;
    SmallVector<const Value*> objects;
    getUnderlyingObjects(call->getArgOperand(0), objects);
    if (all_of(objects, isKnownPrivate)) dropped.push_back(&instruction);
  }
  for (Instruction* hook : dropped) hook->eraseFromParent();
  return !dropped.empty();
}

}  // namespace heddle
