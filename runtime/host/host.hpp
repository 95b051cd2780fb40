// What the worker, which hosts a test in its process, may ask of the runtime besides its `Program`.
#pragma once

#include "runtime/vocabulary/program.hpp"
#include "runtime/vocabulary/settings.hpp"

namespace heddle {

enum class Purpose : std::uint8_t {
  DirectRun,  ///< Without `explorer`: the test runs once, and little is refused.
  Listing,    ///< Ends the program in place of calling `main`.
  Search,
};

/// Runs the program's constructors, or up to its first decision if that comes sooner. Call once.
/// `isLibraryCode` tells whether the code at an address comes from the standard library's headers. Throws
/// `Uncheckable`.
Program& loadProgram(const Settings& settings, Purpose purpose,
                     std::function<bool(std::uintptr_t)> isLibraryCode);
/// Whether it has then come to `main`, and so has declared all its tests.
bool awaitsTest();
/// Runs it on to its first decision. An empty `test` runs them all.
void startTest(const std::string& test);
/// Call before `loadProgram`. `names` gives what a suppression may match at an address: a list for each
/// inlined call, innermost first.
void setNamesOfAddresses(std::function<std::vector<std::vector<std::string>>(std::uintptr_t)> names);
/// As `fork`, between steps. The child dies with this process, and the test takes it for this process.
int forkWithTest();
bool isDirectRun();
std::vector<std::string> declaredTests();
int exitStatus();

/// In a notice's text, stands for the test's line at which it was first noted.
inline constexpr std::string_view kLinePlaceholder = "{line}";

struct Notice {
  bool bounds = false;  ///< A clean search is then `bounded`. Otherwise it is a caveat of `verified`.
  Backtrace stack;
};

/// By text. They last for the life of the process.
const std::map<std::string, Notice, std::less<>>& notices();

// For telling a run. An observer may call these.

/// Remembers the call chain of each plain access from now on.
void keepCallChains();
/// The calling thread's frames, without Heddle's own at the inner end.
Backtrace captureStack();
/// Gives the test's own line in a call chain, such as "loop.cpp:12".
using LineOf = std::function<std::string(const Backtrace&)>;
/// Such as "write on the eventfd from loop.cpp:12 -> 8". Empty for an operation that the user need not see,
/// and missing for one that neither the modelled kernel nor OpenMP has a part in.
std::optional<std::string> describeKernelStep(const ThreadView& thread, const Operation& operation,
                                              const Performed& result, const LineOf& lineOf);
/// Such as "waits in epoll_wait for the eventfd from loop.cpp:12, which is empty". Missing in the same way.
std::optional<std::string> describeKernelWait(const ThreadView& thread, const LineOf& lineOf);
/// What its pending operation acts on, such as "the eventfd from loop.cpp:12". Missing in the same way.
std::optional<std::string> describeKernelObject(const ThreadView& thread, const LineOf& lineOf);
/// Whether its loop is only a wait, in which it tries its `ownOperation` and looks for signals in turn.
bool waitsBetweenSignals(const ThreadView& thread);
bool isRacyWord(std::uintptr_t word);
/// Of a thread that has started; its thread-local variables lie around it.
std::uintptr_t threadPointerOf(const ThreadView& thread);
/// The frames of the caller of heddle::explore, which name its variables. Empty if there is none.
const Backtrace& inheritedFrames();

/// Calls `visit` for each of the test's heap blocks from the `from`th allocation on, with where it was made.
/// Returns the number of allocations, which a checkpoint restores.
std::size_t forEachAllocation(std::size_t from, const std::function<void(Range, Backtrace)>& visit);

/// Runs Heddle's own code on a test's stack, with every hook passing through.
void runOutsideTest(const std::function<void()>& code);

/// Raises SIGTRAP as if from the frames of the fault, or if it has none, of the thread. Before that it fills
/// `heddle_debug_threads`, from which the debugger's commands find the other threads.
void stopInDebugger(const Fault& fault, ThreadId thread);

}  // namespace heddle
