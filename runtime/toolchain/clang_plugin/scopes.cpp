// Calls a hook where the scope of a local, a temporary or a parameter begins, and one where it ends.
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "runtime/toolchain/clang_plugin/passes.hpp"
#include "runtime/toolchain/library_files.hpp"

namespace heddle {
namespace {

using namespace llvm;

struct Local {
  Value* address = nullptr;
  std::uint64_t size = 0;
  DebugLoc declaration;
  // Both are empty if clang marks none, as for a parameter.
  SmallVector<Instruction*> beginnings;
  SmallVector<Instruction*> ends;
};

Instruction* afterAllocas(Value* local, Function& function) {
  Instruction* position =
      isa<Instruction>(local) ? cast<Instruction>(local) : &function.getEntryBlock().front();
  while (isa<AllocaInst>(position)) position = position->getNextNode();
  return position;
}

void announceAlloca(AllocaInst& array) {
  IRBuilder<> builder(array.getNextNode());
  Value* element =
      builder.getInt64(array.getModule()->getDataLayout().getTypeAllocSize(array.getAllocatedType()));
  Value* count = builder.CreateZExtOrTrunc(array.getArraySize(), builder.getInt64Ty());
  callHook(builder, "heddle_begin_scope", {&array, builder.CreateMul(count, element)});
}

/// The second and third words of a `va_list` point at the arguments on the stack and at the saved registers.
void announceArguments(VAStartInst& start) {
  constexpr std::uint64_t kSavedRegisterBytes = 176;
  IRBuilder<> builder(start.getNextNode());
  Type* pointer = PointerType::getUnqual(builder.getInt8Ty());
  Value* list = builder.CreatePointerCast(start.getArgList(), PointerType::getUnqual(pointer));
  for (const unsigned word : {1, 2}) {
    Value* area = builder.CreateLoad(pointer, builder.CreateConstGEP1_32(pointer, list, word));
    callHook(builder, "heddle_begin_scope", {area, builder.getInt64(kSavedRegisterBytes)});
  }
}

}  // namespace

void addScopeHooks(Function& function) {
  DISubprogram* source = function.getSubprogram();
  if (source == nullptr) return;
  // clang moves the part of a path that it shares with the working folder out of the file's name.
  const bool isLibrary =
      isStandardLibraryFile((source->getDirectory() + "/" + source->getFilename()).str().c_str());

  const DataLayout& layout = function.getParent()->getDataLayout();
  const DebugLoc heading = DILocation::get(function.getContext(), source->getLine(), 0, source);
  MapVector<const Value*, Local> locals;
  const auto add = [&](Value& address, Type* type) {
    if (!isPrivate(&address)) locals[&address] = {&address, layout.getTypeAllocSize(type), heading, {}, {}};
  };
  for (Argument& parameter : function.args()) {
    if (parameter.hasByValAttr()) add(parameter, parameter.getParamByValType());
  }

  SmallVector<Instruction*> exits;
  SmallVector<AllocaInst*> arrays;
  SmallVector<VAStartInst*> lists;
  bool isCoroutine = false;
  for (Instruction& instruction : instructions(function)) {
    if (auto* local = dyn_cast<AllocaInst>(&instruction)) {
      if (local->isStaticAlloca() && !local->isArrayAllocation()) {
        add(*local, local->getAllocatedType());
      } else if (!isPrivate(local)) {
        arrays.push_back(local);
      }
    } else if (auto* list = dyn_cast<VAStartInst>(&instruction)) {
      lists.push_back(list);
    } else if (isa<ReturnInst, ResumeInst>(instruction)) {
      if (instruction.getParent()->getTerminatingMustTailCall() == nullptr) exits.push_back(&instruction);
    } else if (const auto* mark = dyn_cast<IntrinsicInst>(&instruction)) {
      isCoroutine |= mark->getIntrinsicID() == Intrinsic::coro_id;
      if (!mark->isLifetimeStartOrEnd()) continue;
      const auto found = locals.find(getUnderlyingObject(mark->getArgOperand(1)));
      if (found == locals.end()) continue;
      if (mark->getIntrinsicID() == Intrinsic::lifetime_end) {
        found->second.ends.push_back(&instruction);
      } else {
        found->second.beginnings.push_back(&instruction);
        if (mark->getDebugLoc()) found->second.declaration = mark->getDebugLoc();
      }
    }
  }

  const auto announce = [](const char* hook, const Local& local, Instruction* position) {
    IRBuilder<> builder(position);
    builder.SetCurrentDebugLocation(local.declaration);
    callHook(builder, hook, {local.address, builder.getInt64(local.size)});
  };
  for (const auto& [key, local] : locals) {
    for (Instruction* mark : local.beginnings) announce("heddle_begin_scope", local, mark->getNextNode());
    // A coroutine's locals move to its frame, which another thread may own by the time that they end.
    if (isCoroutine) continue;
    if (local.beginnings.empty())
      announce("heddle_begin_scope", local, afterAllocas(local.address, function));
    if (isLibrary) continue;
    for (Instruction* end : local.ends.empty() ? exits : local.ends) announce("heddle_end_scope", local, end);
  }
  for (AllocaInst* array : arrays) announceAlloca(*array);
  for (VAStartInst* list : lists) announceArguments(*list);
}

}  // namespace heddle
