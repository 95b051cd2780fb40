// libstdc++.so changes streams, and the variables that they fill, with no hook. These note the accesses.
#include <algorithm>
#include <charconv>
#include <cstring>
#include <istream>
#include <map>
#include <string>

#include "runtime/hooks/cpp_library.hpp"
#include "runtime/hooks/library/stream_buffers.hpp"
#include "runtime/hooks/ranges.hpp"
#include "runtime/machine/native.hpp"

namespace heddle {
namespace {

/// A stream's precision, width and flags, which follow that of its base.
constexpr std::size_t kFormatBytes = 2 * sizeof(std::streamsize) + sizeof(std::ios::fmtflags);

bool isStandardStream(const void* stream) {
  static const auto standard = findInTestsLibrary("_ZSt3cin", "_ZSt4cout", "_ZSt4cerr", "_ZSt4clog",
                                                  "_ZSt4wcin", "_ZSt5wcout", "_ZSt5wcerr", "_ZSt5wclog");
  return std::ranges::find(standard, addressOf(stream)) != standard.end();
}

/// Whether the function that returns to `pc` only flushes or seeks, by virtual functions of the buffer.
bool onlyControls(std::uintptr_t pc) {
  static std::map<std::uintptr_t, bool> known;
  const OutsideTest outside;
  const auto [entry, isNew] = known.try_emplace(pc, false);
  if (Dl_info function; isNew && dladdr(pointerTo(pc), &function) != 0 && function.dli_sname != nullptr) {
    entry->second = std::ranges::any_of(
        std::array{"5flushE", "4syncE", "5seek", "5tell"},
        [&](const char* name) { return std::strstr(function.dli_sname, name) != nullptr; });
  }
  return entry->second;
}

/// Whether it is a standard stream's own buffer after `sync_with_stdio(false)`, which has no lock either.
bool isUnsynchronised(const void* buffer) {
  static const auto tables = findInTestsLibrary("_ZTVN9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEEE",
                                                "_ZTVN9__gnu_cxx18stdio_sync_filebufIwSt11char_traitsIwEEE");
  return modules.cppLibrary.contains(addressOf(buffer)) &&
         std::ranges::find(tables, wordAt(addressOf(buffer)) - 2 * sizeof(void*)) == tables.end();
}

/// The members that the library's ready-made functions and the test's inlined ones both use.
struct StreamBase : std::ios {
  static void noteState(const void* base, bool writes, std::uintptr_t pc) {
    noteRange(&static_cast<const StreamBase*>(base)->_M_streambuf_state, sizeof(iostate), writes, pc);
  }
  static void noteFill(const void* base, bool writes, std::uintptr_t pc) {
    noteRange(&static_cast<const StreamBase*>(base)->_M_fill, 1, writes, pc);
  }
  /// Position-independent code leaves the standard streams in the library's data.
  static void noteTie(const void* base, bool writes, std::uintptr_t pc) {
    noteRangeAnywhere(&static_cast<const StreamBase*>(base)->_M_tie, sizeof(void*), writes, pc);
  }
  static void noteBuffer(const void* base, bool writes, std::uintptr_t pc) {
    noteRangeAnywhere(&static_cast<const StreamBase*>(base)->_M_streambuf, sizeof(void*), writes, pc);
  }
};

/// In the Itanium ABI this entry of the virtual table is the offset of the base, std::ios.
std::ptrdiff_t offsetOfBase(const char* stream) {
  return (*reinterpret_cast<std::ptrdiff_t* const*>(stream))[-3];
}

/// Of the words of the format, counted from 0.
void noteNewFormat(std::uintptr_t pc, const char* stream, std::size_t word) {
  noteRange(stream + offsetOfBase(stream) + (1 + word) * sizeof(void*), 1, true, pc);
}

/// Each input or output operation changes its stream, and reads its format. The standard streams allow that
/// from several threads, unless the test has redirected them.
void noteStreamUse(std::uintptr_t pc, char* stream) {
  const std::ptrdiff_t base = offsetOfBase(stream);
  const auto* buffer = reinterpret_cast<const char*>(reinterpret_cast<std::ios*>(stream + base)->rdbuf());
  StreamBase::noteBuffer(stream + base, false, pc);
  StreamBase::noteTie(stream + base, false, pc);
  if (isStandardStream(stream)) {
    // A framework's own capture of output is not the test's doing.
    if (buffer == nullptr || inheritance.taken) return;
    if (!onlyControls(pc)) noteBufferUse(pc, buffer);
    if (isUnsynchronised(buffer)) noteRangeAnywhere(stream + base, 1, true, pc);
    return;
  }
  StreamBase::noteState(stream + base, false, pc);
  StreamBase::noteFill(stream + base, false, pc);
  noteRange(stream + base, 1, true, pc);
  noteRange(stream + base + sizeof(void*), kFormatBytes, false, pc);
  if (buffer == nullptr) return;
  if (buffer > stream && buffer < stream + base) {
    notePositions(pc, buffer);
  } else if (!onlyControls(pc)) {
    noteBufferUse(pc, buffer);
  }
}

/// The count of the characters read follows the virtual table.
void noteInputUse(std::uintptr_t pc, char* stream) {
  noteStreamUse(pc, stream);
  if (!isStandardStream(stream)) noteRange(stream + sizeof(void*), sizeof(std::streamsize), true, pc);
}

/// A standard stream may reach its end in several threads at once.
void noteNewState(std::uintptr_t pc, const char* base) {
  // In the Itanium ABI this entry of the virtual table is the offset of the whole object.
  const std::ptrdiff_t whole = (*reinterpret_cast<std::ptrdiff_t* const*>(base))[-2];
  if (!isStandardStream(base + whole)) StreamBase::noteState(base, true, pc);
}

/// The old characters of a string count for the new ones, which it may keep elsewhere.
void noteFilling(std::uintptr_t pc, std::string* text) {
  noteRange(text, sizeof(char*) + sizeof(std::size_t), true, pc);
  noteRange(text->data(), text->size() + 1, true, pc);
}

}  // namespace

HEDDLE_BEFORE_LIBRARY(_ZNSo6sentryC1ERSo, "GLIBCXX_3.4", void, (void* sentry, char* stream), (sentry, stream),
                      noteStreamUse(HEDDLE_LIBRARY_CALLER, stream));
HEDDLE_BEFORE_LIBRARY(_ZNSi6sentryC1ERSib, "GLIBCXX_3.4", void, (void* sentry, char* stream, bool keepSpace),
                      (sentry, stream, keepSpace), noteInputUse(HEDDLE_LIBRARY_CALLER, stream));

HEDDLE_BEFORE_LIBRARY(_ZNSt13basic_ostreamIwSt11char_traitsIwEE6sentryC1ERS2_, "GLIBCXX_3.4", void,
                      (void* sentry, char* stream), (sentry, stream),
                      noteStreamUse(HEDDLE_LIBRARY_CALLER, stream));
HEDDLE_BEFORE_LIBRARY(_ZNSt13basic_istreamIwSt11char_traitsIwEE6sentryC1ERS2_b, "GLIBCXX_3.4", void,
                      (void* sentry, char* stream, bool keepSpace), (sentry, stream, keepSpace),
                      noteInputUse(HEDDLE_LIBRARY_CALLER, stream));

// Each change of the error state goes through `clear`.
HEDDLE_BEFORE_LIBRARY(_ZNSt9basic_iosIcSt11char_traitsIcEE5clearESt12_Ios_Iostate, "GLIBCXX_3.4", void,
                      (char* base, int state), (base, state), noteNewState(HEDDLE_LIBRARY_CALLER, base));
HEDDLE_BEFORE_LIBRARY(_ZNSt9basic_iosIcSt11char_traitsIcEE5rdbufEPSt15basic_streambufIcS1_E, "GLIBCXX_3.4",
                      void*, (void* base, void* buffer), (base, buffer),
                      StreamBase::noteBuffer(base, true, HEDDLE_LIBRARY_CALLER));

// Unoptimised code calls the library for these.
HEDDLE_BEFORE_LIBRARY(_ZNKSt9basic_iosIcSt11char_traitsIcEE5rdbufEv, "GLIBCXX_3.4", void*, (void* base),
                      (base), StreamBase::noteBuffer(base, false, HEDDLE_LIBRARY_CALLER));
HEDDLE_BEFORE_LIBRARY(_ZNSt9basic_iosIcSt11char_traitsIcEE3tieEPSo, "GLIBCXX_3.4", void*,
                      (void* base, void* tied), (base, tied),
                      StreamBase::noteTie(base, true, HEDDLE_LIBRARY_CALLER));
#define HEDDLE_STATE_QUERY(name, version, result)                                                       \
  HEDDLE_BEFORE_LIBRARY(_ZNKSt9basic_iosIcSt11char_traitsIcEE##name##Ev, version, result, (void* base), \
                        (base), StreamBase::noteState(base, false, HEDDLE_LIBRARY_CALLER))

HEDDLE_STATE_QUERY(4good, "GLIBCXX_3.4", bool);
HEDDLE_STATE_QUERY(3eof, "GLIBCXX_3.4", bool);
HEDDLE_STATE_QUERY(4fail, "GLIBCXX_3.4", bool);
HEDDLE_STATE_QUERY(3bad, "GLIBCXX_3.4", bool);
HEDDLE_STATE_QUERY(nt, "GLIBCXX_3.4", bool);
HEDDLE_STATE_QUERY(cvb, "GLIBCXX_3.4.21", bool);
HEDDLE_STATE_QUERY(7rdstate, "GLIBCXX_3.4", int);

#define HEDDLE_MANIPULATOR(name, word)                                                                  \
  HEDDLE_BEFORE_LIBRARY(_ZStlsIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_St##name, "GLIBCXX_3.4", \
                        void*, (char* stream, int value), (stream, value),                              \
                        noteNewFormat(HEDDLE_LIBRARY_CALLER, stream, word))

HEDDLE_MANIPULATOR(13_Setprecision, 0);
HEDDLE_MANIPULATOR(5_Setw, 1);
HEDDLE_MANIPULATOR(12_Setiosflags, 2);
HEDDLE_MANIPULATOR(14_Resetiosflags, 2);
HEDDLE_MANIPULATOR(8_Setbase, 2);
HEDDLE_BEFORE_LIBRARY(_ZStlsIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_St8_SetfillIS3_E, "GLIBCXX_3.4",
                      void*, (char* stream, char fill), (stream, fill),
                      StreamBase::noteFill(stream + offsetOfBase(stream), true, HEDDLE_LIBRARY_CALLER));
HEDDLE_BEFORE_LIBRARY(_ZNSt9basic_iosIcSt11char_traitsIcEE4fillEc, "GLIBCXX_3.4", char,
                      (void* base, char fill), (base, fill),
                      StreamBase::noteFill(base, true, HEDDLE_LIBRARY_CALLER));

HEDDLE_BEFORE_LIBRARY(_ZNSolsEPSt15basic_streambufIcSt11char_traitsIcEE, "GLIBCXX_3.4", void*,
                      (void* stream, char* source), (stream, source),
                      noteBufferUse(HEDDLE_LIBRARY_CALLER, source));

HEDDLE_BEFORE_LIBRARY(_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l,
                      "GLIBCXX_3.4.9", void*, (void* stream, const char* text, long size),
                      (stream, text, size), noteRange(text, size, false, HEDDLE_LIBRARY_CALLER));

HEDDLE_BEFORE_LIBRARY(_ZNSo5writeEPKcl, "GLIBCXX_3.4", void*, (void* stream, const char* text, long size),
                      (stream, text, size),
                      noteRange(text, std::max(size, 0L), false, HEDDLE_LIBRARY_CALLER));

// They may move single characters, with no `memcpy`. Those that do not use `end` pass it on unread.
#define HEDDLE_UNFORMATTED_INPUT(symbol, terminator)                                                     \
  extern "C" [[gnu::visibility("default")]] void* heddle_input##symbol(std::istream* stream, char* text, \
                                                                       long size, char end) {            \
    static auto* const real = testsLibrary<void*(std::istream*, char*, long, char)>(#symbol);            \
    void* const result = real(stream, text, size, end);                                                  \
    noteWritten(text, std::clamp(stream->gcount() + (terminator), 0L, std::max(size, 0L)),               \
                HEDDLE_LIBRARY_CALLER);                                                                  \
    return result;                                                                                       \
  }                                                                                                      \
  HEDDLE_VERSIONED(heddle_input##symbol, #symbol, "GLIBCXX_3.4")

HEDDLE_UNFORMATTED_INPUT(_ZNSi3getEPcl, 1);
HEDDLE_UNFORMATTED_INPUT(_ZNSi3getEPclc, 1);
HEDDLE_UNFORMATTED_INPUT(_ZNSi7getlineEPcl, stream->eof());
HEDDLE_UNFORMATTED_INPUT(_ZNSi7getlineEPclc, stream->eof());
HEDDLE_UNFORMATTED_INPUT(_ZNSi4readEPcl, 0);
HEDDLE_UNFORMATTED_INPUT(_ZNSi8readsomeEPcl, 0);

extern "C" [[gnu::visibility("default")]] void heddle_extract_word(std::istream* stream, char* text,
                                                                   long size) {
  static auto* const real = testsLibrary<void(std::istream*, char*, long)>("_ZSt17__istream_extractRSiPcl");
  real(stream, text, size);
  if (!stream->fail()) noteWritten(text, sizeOfText(text, false, size), HEDDLE_LIBRARY_CALLER);
}
HEDDLE_VERSIONED(heddle_extract_word, "_ZSt17__istream_extractRSiPcl", "GLIBCXX_3.4.29");

#define HEDDLE_FROM_CHARS(code, T)                                                                     \
  extern "C" [[gnu::visibility("default")]] std::from_chars_result heddle_from_chars_##code(           \
      const char* first, const char* last, T* value, int format) {                                     \
    static auto* const real = testsLibrary<std::from_chars_result(const char*, const char*, T*, int)>( \
        "_ZSt10from_charsPKcS0_R" #code "St12chars_format");                                           \
    const std::from_chars_result result = real(first, last, value, format);                            \
    if (result.ec == std::errc{}) noteWritten(value, sizeof(T), HEDDLE_CALLER);                        \
    noteRange(first, std::min(result.ptr + 1, last) - first, false, HEDDLE_CALLER);                    \
    return result;                                                                                     \
  }                                                                                                    \
  HEDDLE_VERSIONED(heddle_from_chars_##code, "_ZSt10from_charsPKcS0_R" #code "St12chars_format",       \
                   "GLIBCXX_3.4.29")

HEDDLE_FROM_CHARS(f, float);
HEDDLE_FROM_CHARS(d, double);
HEDDLE_FROM_CHARS(e, long double);

#define HEDDLE_TO_CHARS(suffix, parameters, ...)                                                          \
  extern "C" [[gnu::visibility("default")]] std::to_chars_result heddle_to_chars_##suffix parameters {    \
    static auto* const real = testsLibrary<std::to_chars_result parameters>("_ZSt8to_charsPcS_" #suffix); \
    const std::to_chars_result result = real(first, last, __VA_ARGS__);                                   \
    if (result.ec == std::errc{}) noteWritten(first, result.ptr - first, HEDDLE_CALLER);                  \
    return result;                                                                                        \
  }                                                                                                       \
  HEDDLE_VERSIONED(heddle_to_chars_##suffix, "_ZSt8to_charsPcS_" #suffix, "GLIBCXX_3.4.29")
#define HEDDLE_EACH_TO_CHARS(code, T)                                                                     \
  HEDDLE_TO_CHARS(code, (char* first, char* last, T value), value);                                       \
  HEDDLE_TO_CHARS(code##St12chars_format, (char* first, char* last, T value, int format), value, format); \
  HEDDLE_TO_CHARS(code##St12chars_formati, (char* first, char* last, T value, int format, int digits),    \
                  value, format, digits)

HEDDLE_EACH_TO_CHARS(f, float);
HEDDLE_EACH_TO_CHARS(d, double);
HEDDLE_EACH_TO_CHARS(e, long double);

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
