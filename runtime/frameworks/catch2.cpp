// Every check of Catch2, from 2.11 on, ends in a virtual function of its RunContext.
#include <dlfcn.h>

#include <cctype>
#include <sstream>

#include "runtime/frameworks/frameworks.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/memory/shadow.hpp"

namespace heddle {
namespace catch2 {

constexpr std::string_view kTable = "_ZTVN5Catch10RunContextE";
constexpr int kFalseTest = 0x04;
constexpr int kSuppressFail = 0x08;
constexpr int kExplicitSkip = 0x04;
constexpr int kFailureBit = 0x10;

// These mirror Catch2's types of the same names.
struct StringRef {
  const char* start;
  std::size_t size;

  [[nodiscard]] std::string_view view() const { return {start, size}; }
};
struct SourceLineInfo {
  const char* file;
  std::size_t line;
};
struct AssertionInfo {
  StringRef macro;
  SourceLineInfo where;
  StringRef expression;
  int disposition;
};
struct MessageInfo {
  StringRef macro;
  std::string message;
  SourceLineInfo where;
};
struct TransientExpression {
  void (*const* streamReconstructed)(const TransientExpression*, std::ostream*);  ///< The virtual table.
  bool isBinary;
  bool result;
};
struct ReusableStringStream {
  std::size_t index;
  std::ostream* stream;
};
struct Version {
  unsigned major;
  unsigned minor;
};

// A stream that the test writes to has to be one of the test's own libstdc++.
void (*constructStream)(void*) = nullptr;
void (*destroyStream)(void*) = nullptr;

std::ostringstream* newStream() {
  void* stream = allocate(sizeof(std::ostringstream));
  constructStream(stream);
  return static_cast<std::ostringstream*>(stream);
}

/// Catch2 keeps a pool of streams, which no lock guards. In version 2 the object has a virtual table first.
constexpr std::size_t kOwnStream = ~std::size_t{0};

template <std::size_t kOffset>
void takeStream(char* object) {
  *reinterpret_cast<ReusableStringStream*>(object + kOffset) = {kOwnStream, newStream()};
}

template <std::size_t kOffset>
void returnStream(char* object) {
  const auto& reusable = *reinterpret_cast<ReusableStringStream*>(object + kOffset);
  if (reusable.index != kOwnStream) return;
  destroyStream(reusable.stream);
  release(reusable.stream);
}

/// False if the check counts as passed after all.
bool failsTest(const AssertionInfo& info, bool failed) {
  if (failed || running->extras != nullptr) extras().lastCheckFailed = failed;
  return failed && (info.disposition & kSuppressFail) == 0;
}

[[noreturn]] void failWith(const AssertionInfo& info, std::string_view link, std::string_view detail) {
  std::string message(info.macro.view());
  if (info.expression.size != 0) message.append("(").append(info.expression.view()).append(")");
  failCheck(message.append(link).append(detail), info.where.file, info.where.line);
}

void handleExpr(void* /*context*/, const AssertionInfo& info, const TransientExpression& expression) {
  if (!failsTest(info, expression.result == ((info.disposition & kFalseTest) != 0))) return;
  std::ostringstream* values = newStream();
  expression.streamReconstructed[0](&expression, values);
  failWith(info, " with ", values->view());
}

void handleText(const AssertionInfo& info, int result, std::string_view text) {
  if (result == kExplicitSkip) refuse("SKIP belongs outside heddle::explore");
  if (failsTest(info, (result & kFailureBit) != 0)) failWith(info, text.empty() ? "" : ": ", text);
}

void handleStringRefByAddress(void* /*context*/, const AssertionInfo& info, int result,
                              const StringRef& text) {
  handleText(info, result, text.view());
}
void handleStringRef(void* /*context*/, const AssertionInfo& info, int result, StringRef text) {
  handleText(info, result, text.view());
}
void handleString(void* /*context*/, const AssertionInfo& info, int result, const std::string& text) {
  handleText(info, result, text);
}
void handleNonExpr(void* /*context*/, const AssertionInfo& info, int result) { handleText(info, result, ""); }

void handleNotThrown(void* /*context*/, const AssertionInfo& info) {
  if (failsTest(info, true)) failWith(info, " throws nothing", "");
}
void handleThrown(void* /*context*/, const AssertionInfo& info, const std::string& text) {
  if (failsTest(info, true)) failWith(info, " throws: ", text);
}
void handleIncomplete(void* /*context*/, const AssertionInfo& info) {
  if (failsTest(info, true)) failWith(info, " throws", "");
}

bool lastAssertionPassed() { return running->extras == nullptr || !running->extras->lastCheckFailed; }
void pushMessage(const MessageInfo& info) { pushContext(info.message, info.where.file, info.where.line); }
void pushMessageTo(void* /*context*/, const MessageInfo& info) { pushMessage(info); }
void ignore() {}
void refuseStructure() { refuse("SECTION, GENERATE and BENCHMARK belong outside heddle::explore"); }

void* runContext(const LinkedCode& code) {
  if (auto* function = code.find<void*()>("_ZN5Catch16getResultCaptureEv")) return function();
  // Where that function is inline, the context is an object that holds the configuration and then this.
  auto* context = code.find<void*>("_ZN5Catch7Context14currentContextE");
  return context != nullptr ? context[1] : nullptr;
}

std::string asFilter(const std::string& name) {
  std::string filter;
  for (const char letter : name) {
    if (std::ispunct(static_cast<unsigned char>(letter)) != 0) filter += '\\';
    filter += letter;
  }
  return filter;
}

/// False if one that can report a failure is missing.
bool overrideChecks(const LinkedCode& code) {
  const auto replace = [&](const std::string& member, auto* replacement) {
    return code.override(kTable, "_ZN5Catch10RunContext" + member, replacement);
  };
  const std::string message = "13handleMessageERKNS_13AssertionInfoENS_9ResultWas6OfTypeE";
  for (const char* member : {"14sectionStarted", "23acquireGeneratorTracker", "18benchmarkPreparing"})
    replace(member, refuseStructure);
  for (const char* member : {"22notifyAssertionStarted", "22emplaceUnscopedMessage"}) replace(member, ignore);
  replace("19lastAssertionPassed", lastAssertionPassed);
  replace("17pushScopedMessage", pushMessageTo);
  replace("16popScopedMessage", popContext);
  return replace("10handleExprERKNS_13AssertionInfoERKNS_20ITransientExpression", handleExpr) &&
         replace("13handleNonExprERKNS_13AssertionInfoENS_9ResultWas6OfType", handleNonExpr) &&
         replace("34handleUnexpectedExceptionNotThrownERKNS_13AssertionInfo", handleNotThrown) &&
         replace("33handleUnexpectedInflightExceptionERKNS_13AssertionInfo", handleThrown) &&
         replace("16handleIncompleteERKNS_13AssertionInfo", handleIncomplete) &&
         (replace(message + "RKNS_9StringRef", handleStringRefByAddress) ||
          replace(message + "NS_9StringRef", handleStringRef) ||
          replace(message + "ONSt7__cxx11", handleString));
}

void redirectMessages(const LinkedCode& code) {
  // Later releases of version 3 have moved these out of the RunContext.
  for (const std::string scope : {"_ZN5Catch14IResultCapture", "_ZN5Catch6Detail"}) {
    code.redirect(scope + "17pushScopedMessage", pushMessage);
    code.redirect(scope + "16popScopedMessage", popContext);
    code.redirect(scope + "22emplaceUnscopedMessage", ignore);
    code.redirect(scope + "18addUnscopedMessage", ignore);
    code.redirect(scope + "19lastAssertionPassed", lastAssertionPassed);
  }
  const bool hasTable = code.mentions("_ZTVN5Catch20ReusableStringStreamE");
  code.redirect("_ZN5Catch20ReusableStringStreamC", hasTable ? takeStream<sizeof(void*)> : takeStream<0>);
  for (const std::string kind : {"1", "2"}) {
    code.redirect("_ZN5Catch20ReusableStringStreamD" + kind,
                  hasTable ? returnStream<sizeof(void*)> : returnStream<0>);
  }
  // The counter that numbers the messages decides nothing any more, so its accesses are no race.
  for (const LinkedSymbol& symbol : code.startingWith("_ZN5Catch")) {
    if (symbol.isFunction || symbol.name.find("Count") == std::string::npos) continue;
    forEachWord(symbol.range.begin, symbol.range.size(),
                [](std::uintptr_t word, std::uint8_t bytes) { cellAt(word).racyBytes |= bytes; });
  }
}

}  // namespace catch2

std::optional<TestCase> currentCatchCase(const LinkedCode& code, const std::vector<std::string>& arguments) {
  auto* nameOf = code.find<std::string(void*)>("_ZNK5Catch10RunContext18getCurrentTestNameB5cxx11Ev");
  void* context = nameOf != nullptr ? catch2::runContext(code) : nullptr;
  if (context == nullptr) return std::nullopt;
  TestCase test{nameOf(context)};
  test.arguments = {catch2::asFilter(test.name)};
  // The sections and the seed decide which calls the case makes.
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& word = arguments[index];
    if (word.starts_with("--section=") || word.starts_with("-c=")) test.arguments.push_back(word);
    if ((word == "-c" || word == "--section") && index + 1 < arguments.size())
      test.arguments.insert(test.arguments.end(), {word, arguments[++index]});
  }
  auto* seed = code.find<unsigned()>("_ZN5Catch7getSeedEv");
  if (seed == nullptr) seed = code.find<unsigned()>("_ZN5Catch7rngSeedEv");
  if (seed != nullptr) test.arguments.push_back("--rng-seed=" + std::to_string(seed()));
  return test;
}

void takeOverCatch(const LinkedCode& code) {
  if (!code.mentions("_ZN5Catch16AssertionHandler") && !code.mentions("_ZN5Catch10RunContext")) return;
  auto* version = code.find<const catch2::Version&()>("_ZN5Catch14libraryVersionEv");
  if (version == nullptr || std::pair(version().major, version().minor) < std::pair(2U, 11U) ||
      !catch2::overrideChecks(code)) {
    giveUp("Heddle can't find where this version of Catch2 reports a failed check");
  }
  const std::string stream = "_ZNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEE";
  catch2::constructStream = reinterpret_cast<void (*)(void*)>(dlsym(RTLD_NEXT, (stream + "C1Ev").c_str()));
  catch2::destroyStream = reinterpret_cast<void (*)(void*)>(dlsym(RTLD_NEXT, (stream + "D1Ev").c_str()));
  catch2::redirectMessages(code);
}

}  // namespace heddle
