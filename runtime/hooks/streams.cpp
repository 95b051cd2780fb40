// libstdc++.so changes streams, and the variables that they fill, with no hook. These note the accesses.
#include <algorithm>
#include <ios>
#include <string>

#include "runtime/hooks/cpp_library.hpp"
#include "runtime/hooks/ranges.hpp"

namespace heddle {
namespace {

/// Each input or output operation changes its stream. The standard ones allow that from several threads.
void noteStreamUse(std::uintptr_t pc, char* stream) {
  static const auto standard = [] {
    const OutsideTest outside;
    return std::array{dlsym(RTLD_DEFAULT, "_ZSt3cin"), dlsym(RTLD_DEFAULT, "_ZSt4cout"),
                      dlsym(RTLD_DEFAULT, "_ZSt4cerr"), dlsym(RTLD_DEFAULT, "_ZSt4clog")};
  }();
  if (std::ranges::find(standard, stream) != standard.end()) return;
  // In the Itanium ABI this entry of the virtual table is the offset of the base, std::ios.
  const std::ptrdiff_t base = (*reinterpret_cast<std::ptrdiff_t**>(stream))[-3];
  noteRange(stream + base, 1, true, pc);
  // A buffer's six positions follow its virtual table. A loop that moves them has not stuttered.
  const auto* buffer = reinterpret_cast<const char*>(reinterpret_cast<std::ios*>(stream + base)->rdbuf());
  if (buffer == nullptr) return;
  // Streams may share a buffer that has a lock of its own, but not one that is a member.
  const Range positions{addressOf(buffer) + sizeof(void*), addressOf(buffer) + 7 * sizeof(void*)};
  if (buffer > stream && buffer < stream + base) {
    noteRange(pointerTo(positions.begin), positions.size(), true, pc);
  } else {
    noteUnseenWrite(positions.begin, positions.size());
  }
}

/// The old characters of a string count for the new ones, which it may keep elsewhere.
void noteFilling(std::uintptr_t pc, std::string* text) {
  noteRange(text, sizeof(char*) + sizeof(std::size_t), true, pc);
  noteRange(text->data(), text->size() + 1, true, pc);
}

}  // namespace

HEDDLE_BEFORE_LIBRARY(_ZNSo6sentryC1ERSo, "GLIBCXX_3.4", void, (void* sentry, char* stream), (sentry, stream),
                      noteStreamUse(HEDDLE_CALLER, stream));
HEDDLE_BEFORE_LIBRARY(_ZNSi6sentryC1ERSib, "GLIBCXX_3.4", void, (void* sentry, char* stream, bool keepSpace),
                      (sentry, stream, keepSpace), noteStreamUse(HEDDLE_CALLER, stream));

#define HEDDLE_EXTRACTION(symbol, version, T)                                              \
  HEDDLE_BEFORE_LIBRARY(symbol, version, void*, (void* stream, T* value), (stream, value), \
                        noteRange(value, sizeof(T), true, HEDDLE_CALLER))
#define HEDDLE_NUMBER(code, T)                                               \
  HEDDLE_EXTRACTION(_ZNSi10_M_extractI##code##EERSiRT_, "GLIBCXX_3.4.9", T); \
  HEDDLE_EXTRACTION(_ZNSirsER##code, "GLIBCXX_3.4", T)

HEDDLE_NUMBER(b, bool);
HEDDLE_NUMBER(t, unsigned short);
HEDDLE_NUMBER(j, unsigned);
HEDDLE_NUMBER(l, long);
HEDDLE_NUMBER(m, unsigned long);
HEDDLE_NUMBER(x, long long);
HEDDLE_NUMBER(y, unsigned long long);
HEDDLE_NUMBER(f, float);
HEDDLE_NUMBER(d, double);
HEDDLE_NUMBER(e, long double);
HEDDLE_EXTRACTION(_ZNSirsERs, "GLIBCXX_3.4", short);
HEDDLE_EXTRACTION(_ZNSirsERi, "GLIBCXX_3.4", int);
HEDDLE_EXTRACTION(_ZNSi3getERc, "GLIBCXX_3.4", char);
HEDDLE_EXTRACTION(_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_RS3_, "GLIBCXX_3.4", char);

HEDDLE_BEFORE_LIBRARY(
    _ZStrsIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_EE,
    "GLIBCXX_3.4.21", void*, (void* stream, std::string* text), (stream, text),
    noteFilling(HEDDLE_CALLER, text));
HEDDLE_BEFORE_LIBRARY(
    _ZSt7getlineIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_EES4_,
    "GLIBCXX_3.4.21", void*, (void* stream, std::string* text, char end), (stream, text, end),
    noteFilling(HEDDLE_CALLER, text));

// The copies of a locale share its facets, and count their owners with no hook. So what the last one frees is
// not checked.
extern "C" [[gnu::visibility("default")]] void heddle_destroy_locale(void* locale) {
  static auto* const real = testsLibrary<void(void*)>("_ZNSt6localeD1Ev");
  if (running->outside) return real(locale);
  ++running->quiet;
  real(locale);
  --running->quiet;
}
HEDDLE_VERSIONED(heddle_destroy_locale, "_ZNSt6localeD1Ev", "GLIBCXX_3.4");

}  // namespace heddle
