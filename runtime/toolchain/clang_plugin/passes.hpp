// The plugin's passes, and what they share.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace heddle {

constexpr const char* kHookAttribute = "heddle-hook";

/// Calls a function of the runtime. Pointers are passed as `void*`.
llvm::CallInst* callRuntime(llvm::IRBuilder<>& builder, const llvm::Twine& name,
                            llvm::ArrayRef<llvm::Value*> arguments, llvm::Type* result = nullptr);

/// Calls a hook that is told of an access to `arguments[0]`, and that `dropPrivateHooks` may take out.
void callHook(llvm::IRBuilder<>& builder, const llvm::Twine& name, llvm::ArrayRef<llvm::Value*> arguments);

/// Whether the address of a local goes nowhere but into the function's own accesses.
bool isPrivate(const llvm::Value* object);

/// The calls that are given the address of a local, or one inside it.
llvm::SmallVector<const llvm::CallBase*> callsOn(const llvm::Value* object);
bool isCallOf(const llvm::CallBase& call, llvm::StringRef name);

/// For a block whose size is known only at run time. With no exits of its function, it is given no end.
void announceAlloca(llvm::AllocaInst& array, llvm::ArrayRef<llvm::Instruction*> exits);

void addAccessHooks(llvm::Function& function);
void addAssemblyHooks(llvm::Function& function);
void addScopeHooks(llvm::Function& function);
/// For the locals that are still in memory after optimisation, and have no hook where they begin.
void announceRemainingLocals(llvm::Function& function);
void replaceRareUpdates(llvm::Function& function);
/// Returns whether it found any.
bool dropPrivateHooks(llvm::Function& function);

}  // namespace heddle
