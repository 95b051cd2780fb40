// Uncaught exceptions, and the reference count of an exception that passes between threads.
#include "runtime/hooks/exceptions.hpp"

#include <cxxabi.h>
#include <unwind.h>

#include <cstdlib>
#include <exception>
#include <typeinfo>

#include "runtime/hooks/cpp_library.hpp"
#include "runtime/hooks/threading/locks.hpp"
#include "runtime/machine/native.hpp"
#include "runtime/memory/locations.hpp"

namespace heddle {
namespace {

/// The Itanium ABI's header before a thrown object. For a rethrown `exception_ptr` its first word points at
/// the object.
struct ExceptionHeader {
  void* typeOrPrimary;
  std::array<void*, 9> rest;
  _Unwind_Exception unwind;
};

/// Null if nothing is being handled, or something that is not a C++ exception.
void* caughtObject() {
  static auto* const globals = testsLibrary<ExceptionHeader**()>("__cxa_get_globals");
  constexpr _Unwind_Exception_Class kGnuCpp = 0x474e5543432b2b00;
  ExceptionHeader* header = *globals();
  if (header == nullptr || (header->unwind.exception_class & ~1) != kGnuCpp) return nullptr;
  return header->unwind.exception_class == kGnuCpp ? header + 1 : header->typeOrPrimary;
}

void onTerminate() {
  void* object = caughtObject();
  if (object == nullptr) {
    fail(ViolationKind::Exception, "std::terminate is called, as when a joinable thread is destroyed");
  }
  const auto* type =
      static_cast<const std::type_info*>((static_cast<ExceptionHeader*>(object) - 1)->typeOrPrimary);
  const char* what =
      typeid(std::exception).__do_catch(type, &object, 1) ? static_cast<std::exception*>(object)->what() : "";
  std::string message = "uncaught ";
  {
    const OutsideTest outside;
    char* name = abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr);
    message += name != nullptr ? name : type->name();
    std::free(name);
  }
  fail(ViolationKind::Exception, *what == 0 ? message : message + ": " + what);
}

// libstdc++ counts with atomics that have no hook. This update stands for the one that follows it.
void noteReleaseOf(const void* object) {
  if (object == nullptr || running->outside || inRule() || machine.program.threads == 1) return;
  updateState(addressOf(object) | kVirtualBit, Action::Internal, Order::AcqRel, false, 0,
              [](const Operation&, Value, std::uint32_t) { return becomes(0); });
}

void failPrecondition(const char* condition) {
  if (running->outside || condition == nullptr) return;
  fail(ViolationKind::Assertion, std::string("the standard library requires ") + condition);
}

}  // namespace

void catchTermination() {
  if (auto* set = testsLibrary<void*(void (*)())>("_ZSt13set_terminatePFvvE")) set(onTerminate);
}

HEDDLE_BEFORE_LIBRARY(__cxa_end_catch, "CXXABI_1.3", void, (), (), noteReleaseOf(caughtObject()));
HEDDLE_BEFORE_LIBRARY(_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv, "CXXABI_1.3.13", void,
                      (void** pointer), (pointer), noteReleaseOf(*pointer));

// The copies of a standard exception share its text, whose address follows the virtual table's.
#define HEDDLE_ERROR_DESTRUCTOR(symbol) \
  HEDDLE_BEFORE_LIBRARY(symbol, "GLIBCXX_3.4", void, (void** error), (error), noteReleaseOf(error[1]))

HEDDLE_ERROR_DESTRUCTOR(_ZNSt13runtime_errorD1Ev);
HEDDLE_ERROR_DESTRUCTOR(_ZNSt13runtime_errorD2Ev);
HEDDLE_ERROR_DESTRUCTOR(_ZNSt11logic_errorD1Ev);
HEDDLE_ERROR_DESTRUCTOR(_ZNSt11logic_errorD2Ev);

// With _GLIBCXX_ASSERTIONS the library checks its preconditions, such as that a container is not empty.
HEDDLE_BEFORE_LIBRARY(_ZSt21__glibcxx_assert_failPKciS0_S0_, "GLIBCXX_3.4.30", void,
                      (const char* file, int line, const char* function, const char* condition),
                      (file, line, function, condition), failPrecondition(condition));

extern "C" [[gnu::visibility("default")]] void heddle_make_ready_at_exit(void* task) {
  if (runsNatively)
    return testsLibrary<void(void*)>("_ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv")(task);
  refuse(
      "making a future ready at thread exit is not modelled in code that was built without Heddle: compile "
      "that code with heddle-c++");
}
HEDDLE_VERSIONED(heddle_make_ready_at_exit, "_ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv",
                 "GLIBCXX_3.4.21");

}  // namespace heddle
