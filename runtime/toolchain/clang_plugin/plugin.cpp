// Instruments each function before LLVM optimises it, so that the hooks are those of the source at any level.
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

#include "runtime/toolchain/clang_plugin/passes.hpp"

// Debian's llvm-dev puts the headers of its own release where every compiler finds them.
#if defined(__clang__) && __clang_major__ != LLVM_VERSION_MAJOR
#error "these LLVM headers belong to another release than the compiler"
#endif

namespace heddle {
namespace {

using namespace llvm;

FunctionPassManager builtInPass(PassBuilder& builder, StringRef name) {
  FunctionPassManager passes;
  cantFail(builder.parsePassPipeline(passes, name));
  return passes;
}

/// A hook keeps a call site of its own, and does not count against inlining the function that it is in.
void markHookCalls(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || (callee->getName().find("__tsan_") != 0 && !call->hasFnAttr(kHookAttribute)))
      continue;
    call->addFnAttr(Attribute::NoMerge);
    call->addFnAttr(Attribute::get(function.getContext(), "call-inline-cost", "0"));
  }
}

/// The sanitizer's pass leaves each atomic load beside its hook. One of 16 bytes is a `lock cmpxchg16b`.
void dropReplacedLoads(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (isa<LoadInst>(instruction) && instruction.isAtomic() && instruction.use_empty())
      instruction.eraseFromParent();
  }
}

struct Instrument : PassInfoMixin<Instrument> {
  FunctionPassManager sanitizer;

  static bool isRequired() { return true; }
  PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) {
    if (function.hasFnAttribute(Attribute::Naked)) return PreservedAnalyses::all();
    addAccessHooks(function);
    addAssemblyHooks(function);
    addScopeHooks(function);
    replaceRareUpdates(function);
    // Without this attribute the sanitizer's pass replaces atomic operations and leaves the rest alone, here
    // and when clang runs it.
    function.removeFnAttr(Attribute::SanitizeThread);
    analyses.invalidate(function, PreservedAnalyses::none());
    sanitizer.run(function, analyses);
    dropReplacedLoads(function);
    markHookCalls(function);
    return PreservedAnalyses::none();
  }
};

/// Putting one local into registers can make another private, as with a lambda and what it captures.
struct ReleaseLocals : PassInfoMixin<ReleaseLocals> {
  FunctionPassManager toRegisters;

  PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) {
    PreservedAnalyses preserved = PreservedAnalyses::all();
    while (dropPrivateHooks(function)) {
      preserved = PreservedAnalyses::none();
      analyses.invalidate(function, preserved);
      toRegisters.run(function, analyses);
    }
    return preserved;
  }
};

struct AnnounceLocals : PassInfoMixin<AnnounceLocals> {
  static bool isRequired() { return true; }
  static PreservedAnalyses run(Function& function, FunctionAnalysisManager& /*analyses*/) {
    if (!function.hasFnAttribute(Attribute::Naked)) announceRemainingLocals(function);
    return PreservedAnalyses::none();
  }
};

void registerPasses(PassBuilder& builder) {
  builder.registerPipelineStartEPCallback([&builder](ModulePassManager& passes, OptimizationLevel) {
    passes.addPass(createModuleToFunctionPassAdaptor(Instrument{{}, builtInPass(builder, "tsan")}));
  });
  builder.registerPeepholeEPCallback([&builder](FunctionPassManager& passes, OptimizationLevel) {
    passes.addPass(ReleaseLocals{{}, builtInPass(builder, "sroa")});
  });
  // Later releases pass more arguments.
  builder.registerOptimizerLastEPCallback([](ModulePassManager& passes, auto... /*level*/) {
    passes.addPass(createModuleToFunctionPassAdaptor(AnnounceLocals{}));
  });
}

}  // namespace
}  // namespace heddle

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "heddle", "1", heddle::registerPasses};
}
