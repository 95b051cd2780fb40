// Applies the table of calls to the test's imports from the C library.
//
// A modelled function is one that libheddle.so exports, so the loader binds it. Each other import that is not
// pure is pointed at a numbered stub, which watches or refuses the call when it is made. So importing a
// function is no fault, and one that a newer library adds is refused.
#pragma once

#include <cstdint>
#include <string>

#include "runtime/calls/signature.hpp"
#include "runtime/calls/table.hpp"
#include "runtime/hooks/library/argument_types.hpp"

namespace heddle {

struct CallFrame;

struct BoundCall {
  std::string name;
  std::uintptr_t function;
  Treatment treatment;
  Signature signature;
  std::uintptr_t model;            ///< Takes the call in its place, if it is OpenMP's.
  std::optional<TypedCall> typed;  ///< If it is libstdc++'s.
};

/// Of the modules that have been loaded since the last call.
void bindImports();
/// What the test is given if it looks that name up; 0 if the loader's own answer will do.
std::uintptr_t bindingOf(const char* name);
/// Whether any code of the test can lock a stream for longer than one call.
bool importsStreamLocks();

/// Checks the accesses of the call. Returns as `heddle_stub_called` does.
std::uintptr_t watchCall(const BoundCall& call, CallFrame& frame);
/// Returns only in a direct run that has one thread, so that a binary's other tests are unaffected.
void refuseCall(const char* name);
/// The same, but it also returns while the root runs alone, which it does only once.
void refuseLateCall(const char* name);

}  // namespace heddle
