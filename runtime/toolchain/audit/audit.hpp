// Finds code in the running program that would act behind the runtime's back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heddle {

/// Why no verdict on this program could be trusted, whatever it executes: nothing in it is instrumented,
/// its `main` is not, or another library has taken the hooks.
std::optional<std::string> auditInstrumentation();

/// Whether the code there has hooks. False also if it was loaded after the first call, or has been stripped.
bool isInstrumented(std::uintptr_t address);

/// An instruction that synchronises, or reads the outside world, without a hook; or the first of a function
/// whose instrumented copy the linker dropped in favour of one that is not.
struct RawInstruction {
  enum class Kind : std::uint8_t {
    Atomic,       ///< Harmless until a second thread exists.
    Environment,  ///< A system call, the time-stamp counter or a random number: never harmless in a test.
  };
  std::uintptr_t address = 0;
  std::uint8_t length = 0;
  Kind kind = Kind::Atomic;
  std::string description;  ///< Names the instruction and its function, and says what to do.
};

/// Those of the executable and of every loaded library but the C and C++ runtime and Heddle, by address.
/// Holding one is no fault: the caller sets a trap on each, to refuse a test that executes it.
std::vector<RawInstruction> findRawInstructions();

}  // namespace heddle
