// Calls a hook where a local, a temporary or a parameter goes out of scope.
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
  SmallVector<Instruction*> ends;  ///< Empty if clang marks none, as for a parameter.
};

}  // namespace

void addScopeEnds(Function& function) {
  DISubprogram* source = function.getSubprogram();
  if (source == nullptr) return;
  // clang moves the part of a path that it shares with the working folder out of the file's name.
  if (isStandardLibraryFile((source->getDirectory() + "/" + source->getFilename()).str().c_str())) return;

  const DataLayout& layout = function.getParent()->getDataLayout();
  const DebugLoc heading = DILocation::get(function.getContext(), source->getLine(), 0, source);
  MapVector<const Value*, Local> locals;
  const auto add = [&](Value& address, Type* type) {
    if (!isPrivate(&address)) locals[&address] = {&address, layout.getTypeAllocSize(type), heading, {}};
  };
  for (Argument& parameter : function.args()) {
    if (parameter.hasByValAttr()) add(parameter, parameter.getParamByValType());
  }

  SmallVector<Instruction*> exits;
  for (Instruction& instruction : instructions(function)) {
    if (auto* local = dyn_cast<AllocaInst>(&instruction)) {
      if (local->isStaticAlloca() && !local->isArrayAllocation()) add(*local, local->getAllocatedType());
    } else if (isa<ReturnInst, ResumeInst>(instruction)) {
      if (instruction.getParent()->getTerminatingMustTailCall() == nullptr) exits.push_back(&instruction);
    } else if (const auto* mark = dyn_cast<IntrinsicInst>(&instruction)) {
      // A coroutine's locals move to its frame, which another thread may own by the time that they end.
      if (mark->getIntrinsicID() == Intrinsic::coro_id) return;
      if (!mark->isLifetimeStartOrEnd()) continue;
      const auto found = locals.find(getUnderlyingObject(mark->getArgOperand(1)));
      if (found == locals.end()) continue;
      if (mark->getIntrinsicID() == Intrinsic::lifetime_end) {
        found->second.ends.push_back(&instruction);
      } else if (mark->getDebugLoc()) {
        found->second.declaration = mark->getDebugLoc();
      }
    }
  }

  for (const auto& [key, local] : locals) {
    for (Instruction* end : local.ends.empty() ? exits : local.ends) {
      IRBuilder<> builder(end);
      builder.SetCurrentDebugLocation(local.declaration);
      callHook(builder, "heddle_end_scope", {local.address, builder.getInt64(local.size)});
    }
  }
}

}  // namespace heddle
