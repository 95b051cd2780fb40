// The plugin's passes, and gcc's headers, which work only in this order.
#pragma once

// clang-format off
#include <gcc-plugin.h>
#include <tree.h>
#include <context.h>
#include <tree-pass.h>
#include <gimple.h>
#include <gimple-iterator.h>
#include <gimple-walk.h>
#include <ssa.h>
#include <tree-ssa-alias.h>
#include <tree-into-ssa.h>
#include <attribs.h>
#include <asan.h>
#include <calls.h>
#include <cfganal.h>
// clang-format on

/// Declarations of the runtime's functions, made at first use. The garbage collector knows of them.
enum RuntimeFunction {
  kBeginScope,
  kEndScope,
  kWeakExchangeFollows,
  kAssemblyAccess,
  kCycleCounter,
  kRuntimeFunctionCount
};
tree runtimeFunction(RuntimeFunction which);

/// The local whose scope begins or ends there, if the statement calls that hook.
tree subjectOf(RuntimeFunction hook, const gimple* statement);

/// Tells alias analysis that the address which a hook is given does not escape through it.
void declareAddressUnused(tree hook);

inline void removeStatement(gimple_stmt_iterator* position) {
  gimple* statement = gsi_stmt(*position);
  unlink_stmt_vdef(statement);
  gsi_remove(position, true);
  release_defs(statement);
}

void announceAllocas(function* compiled, bool announcesEnds);

unsigned prepareCalls(function* compiled);
unsigned markEndsOfParameters(function* compiled);
unsigned addAccessHooks(function* compiled);
unsigned addAssemblyHooks(function* compiled);
unsigned addScopeHooks(function* compiled);
unsigned dropPrivateHooks(function* compiled);
unsigned announceRemainingLocals(function* compiled);
unsigned dropStorageMarks(function* compiled);
