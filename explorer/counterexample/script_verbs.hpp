// What writing and following a script have to agree on.
#pragma once

#include "reductions/execution.hpp"

namespace heddle {

inline constexpr const char* kChooseVerb = "choose";
inline constexpr const char* kWakeVerb = "wake";
inline constexpr const char* kReadStaleVerb = "readStale";
inline constexpr const char* kStoreBehindVerb = "storeBehind";
inline constexpr const char* kTimeOutVerb = "timeOut";
inline constexpr const char* kSpuriousVerb = "spurious";
inline constexpr const char* kStallVerb = "stall";

/// The verb that can give the operation an older place in modification order, or null.
inline const char* staleVerbFor(const Operation& operation) {
  if (operation.kind == OpKind::Store) return kStoreBehindVerb;
  const bool reads =
      operation.kind == OpKind::Load || (operation.kind == OpKind::Update && !operation.continuesStep);
  return reads && !operation.blocking ? kReadStaleVerb : nullptr;
}

/// Whether a time-out or a spurious event may be asked of the operation.
inline bool mayBeExceptional(const Operation& operation) {
  return operation.action == Action::Patience || operation.action == Action::CompareExchange;
}

/// Those among whom a notification chooses.
inline std::vector<const ThreadView*> candidatesToWake(const Program& program, const ThreadView& thread) {
  if (thread.pending->action != Action::Notify || thread.pending->operand != 0) return {};
  std::vector<const ThreadView*> waiters = program.waitersIn(program.load(thread.location));
  if (waiters.size() == 1) waiters.clear();
  return waiters;
}

/// Whether a turn with no count of steps ends here, after one step or more.
inline bool endsTurn(const Program& program, const ThreadView& thread) {
  return program.status().exited || !program.canRun(thread) ||
         thread.pending->action == Action::SwitchContext;
}

}  // namespace heddle
