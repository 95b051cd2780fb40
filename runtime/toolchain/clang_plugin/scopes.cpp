// Calls a hook where the scope of a local, a temporary or a parameter begins, and one where it ends.
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Transforms/Utils/EscapeEnumerator.h>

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

bool isInBlock(const Instruction& instruction, const DILocalScope* block) {
  const DIScope* scope = instruction.getDebugLoc()->getScope();
  while (scope != block && isa<DILexicalBlockBase>(scope)) scope = scope->getScope();
  return scope == block;
}

/// The call of a `cleanup` attribute belongs to its variable's block, but has the place of the next one out.
bool mayBeCleanUp(const CallBase& call) {
  return call.arg_size() == 1 && !call.hasFnAttr(kHookAttribute) &&
         isa<AllocaInst>(call.getArgOperand(0)->stripPointerCasts());
}

/// clang marks no lifetime for C's compound literals. One lasts from its first use to the first call outside
/// the block of that use.
void findScopeOfLiteral(Local& literal, Function& function) {
  const auto uses = [&](const Instruction& each) {
    return each.getDebugLoc() && is_contained(each.operand_values(), literal.address);
  };
  const auto first = find_if(instructions(function), uses);
  if (first == inst_end(function) || isa<PHINode>(*first)) return;
  literal.declaration = first->getDebugLoc();
  literal.beginnings.push_back(&*first);
  const DILocalScope* block = first->getDebugLoc()->getScope()->getNonLexicalBlockFileScope();
  const auto isOutside = [&](const Instruction& each) {
    const auto* call = dyn_cast<CallBase>(&each);
    return call != nullptr && !isa<IntrinsicInst>(call) && !mayBeCleanUp(*call) && each.getDebugLoc() &&
           each.getDebugLoc().getLine() != 0 && !isInBlock(each, block);
  };
  SmallPtrSet<const BasicBlock*, 16> seen;
  for (SmallVector<Instruction*> pending{&*first}; !pending.empty();) {
    Instruction* at = pending.pop_back_val();
    while (!isOutside(*at) && !at->isTerminator()) at = at->getNextNode();
    if (isOutside(*at) || (isa<ReturnInst>(at) && at->getParent()->getTerminatingMustTailCall() == nullptr)) {
      literal.ends.push_back(at);
      continue;
    }
    for (BasicBlock* next : successors(at)) {
      if (seen.insert(next).second) pending.push_back(&next->front());
    }
  }
}

/// Nor does it mark one for an argument that the caller destroys. That lasts from each use to its destructor.
void findScopeOfArgument(Local& argument, Function& function) {
  SmallVector<Instruction*> uses;
  for (Instruction& each : instructions(function)) {
    const auto* call = dyn_cast<CallInst>(&each);
    const StringRef callee = call != nullptr ? call->getCalledOperand()->stripPointerCasts()->getName() : "";
    if ((callee.take_back(4) == "D1Ev" || callee.take_back(4) == "D2Ev") && call->arg_size() == 1 &&
        call->getArgOperand(0)->stripPointerCasts() == argument.address) {
      argument.ends.push_back(each.getNextNode());
      if (each.getDebugLoc()) argument.declaration = each.getDebugLoc();
    } else if (is_contained(each.operand_values(), argument.address)) {
      uses.push_back(&each);
    }
  }
  if (any_of(uses, [](const Instruction* use) { return isa<PHINode>(use); })) argument.ends.clear();
  if (!argument.ends.empty()) argument.beginnings = uses;
}

/// clang has no landing pad for a call that leaves only locals without destructors behind. This gives all
/// such calls one, and returns its `resume`. Null if there is no such call.
Instruction* addLandingPad(Function& function) {
  // Functions are inlined only into those with the same personality.
  Function* personality = function.getParent()->getFunction("__gxx_personality_v0");
  if (personality != nullptr && !function.hasPersonalityFn()) function.setPersonalityFn(personality);
  for (BasicBlock& block : function) {
    if (LandingPadInst* pad = block.getLandingPadInst()) pad->setCleanup(true);
  }
  EscapeEnumerator exits(function, "heddle.unwind");
  while (IRBuilder<>* exit = exits.Next()) {
    if (exit->GetInsertBlock()->getName() == "heddle.unwind") return exit->GetInsertBlock()->getTerminator();
  }
  return nullptr;
}

}  // namespace

void announceRemainingLocals(Function& function) {
  const auto consider = [&](Value& local, Type* type) {
    const SmallVector<const CallBase*> calls = callsOn(&local);
    const auto begins = [](const CallBase* call) {
      return isCallOf(*call, "heddle_begin_scope") && !isa<PHINode, SelectInst>(call->getArgOperand(0));
    };
    const auto isMark = [](const CallBase* call) { return call->isLifetimeStartOrEnd(); };
    if (any_of(calls, begins) || (all_of(calls, isMark) && isPrivate(&local))) return;
    IRBuilder<> builder(afterAllocas(&local, function));
    if (DISubprogram* source = function.getSubprogram())
      builder.SetCurrentDebugLocation(DILocation::get(function.getContext(), source->getLine(), 0, source));
    const std::uint64_t size = function.getParent()->getDataLayout().getTypeAllocSize(type);
    callHook(builder, "heddle_begin_scope", {&local, builder.getInt64(size)});
  };
  for (Argument& parameter : function.args()) {
    if (parameter.hasByValAttr()) consider(parameter, parameter.getParamByValType());
  }
  for (Instruction& instruction : instructions(function)) {
    auto* local = dyn_cast<AllocaInst>(&instruction);
    if (local == nullptr) continue;
    if (!local->isArrayAllocation()) {
      consider(*local, local->getAllocatedType());
    } else if (isPrivate(local) && !callsOn(local).empty()) {
      announceAlloca(*local, {});
    }
  }
}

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
  bool hasCalled = false;
  for (Instruction& instruction : instructions(function)) {
    hasCalled |= instruction.mayThrow();
    if (auto* local = dyn_cast<AllocaInst>(&instruction)) {
      if (local->isStaticAlloca() && !local->isArrayAllocation() && !hasCalled) {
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
        found->second.beginnings.push_back(instruction.getNextNode());
        if (mark->getDebugLoc()) found->second.declaration = mark->getDebugLoc();
      }
    }
  }

  const bool announcesEnds = !isLibrary && !isCoroutine;
  for (auto& [key, local] : locals) {
    if (local.beginnings.empty() && key->getName().find(".compoundliteral") == 0)
      findScopeOfLiteral(local, function);
    if (local.beginnings.empty() && announcesEnds && key->getName().find("agg.tmp") == 0)
      findScopeOfArgument(local, function);
  }

  const auto announce = [](const char* hook, const Local& local, Instruction* position) {
    IRBuilder<> builder(position);
    builder.SetCurrentDebugLocation(local.declaration);
    callHook(builder, hook, {local.address, builder.getInt64(local.size)});
  };
  for (const auto& [key, local] : locals) {
    for (Instruction* start : local.beginnings) announce("heddle_begin_scope", local, start);
    // A coroutine's locals move to its frame, which another thread may own by the time that they end.
    if (isCoroutine) continue;
    if (local.beginnings.empty())
      announce("heddle_begin_scope", local, afterAllocas(local.address, function));
    if (isLibrary) continue;
    for (Instruction* end : local.ends.empty() ? exits : local.ends) announce("heddle_end_scope", local, end);
  }
  if (!announcesEnds) {
    exits.clear();
  } else if (Instruction* unwinds = locals.empty() && arrays.empty() ? nullptr : addLandingPad(function)) {
    for (const auto& [key, local] : locals) announce("heddle_end_scope", local, unwinds);
    exits.push_back(unwinds);
  }
  for (AllocaInst* array : arrays) announceAlloca(*array, exits);
  for (VAStartInst* list : lists) announceArguments(*list);
}

}  // namespace heddle
