// Every check of Catch2, from 2.11 on, goes from its macro to an AssertionHandler, and on to the RunContext.
// A listener, Catch2's extension point, hears of it only after the RunContext has changed state that no lock
// guards. So both classes' functions are replaced, since either may have been inlined into its caller.
#include <array>
#include <cctype>
#include <sstream>

#include "runtime/frameworks/frameworks.hpp"
#include "runtime/machine/extras.hpp"
#include "runtime/memory/shadow.hpp"

namespace heddle {
namespace catch2 {

constexpr std::string_view kTable = "_ZTVN5Catch10RunContextE";
constexpr int kContinueOnFailure = 0x02;
constexpr int kFalseTest = 0x04;
constexpr int kSuppressFail = 0x08;
constexpr int kExplicitSkip = 0x04;
constexpr int kFailureBit = 0x10;
constexpr int kExplicitFailure = kFailureBit | 2;

constexpr std::string_view kHandleExpr = "10handleExprERKNS_20ITransientExpressionE";
constexpr std::string_view kHandleMessage = "13handleMessageENS_9ResultWas6OfTypeE";
constexpr std::string_view kHandleNotThrown = "34handleUnexpectedExceptionNotThrownEv";

std::string handlerMember(std::string_view member, std::string_view rest = {}) {
  return std::string("_ZN5Catch16AssertionHandler").append(member).append(rest);
}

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
  std::ostringstream* stream;
};
struct Version {
  unsigned major;
  unsigned minor;
};

/// Catch2 keeps a pool of streams, which no lock guards. In version 2 the object has a virtual table first.
constexpr std::size_t kOwnStream = ~std::size_t{0};

template <std::size_t kOffset>
void takeStream(char* object) {
  auto* stream = static_cast<std::ostringstream*>(allocate(sizeof(std::ostringstream)));
  constructTestStream(stream);
  *reinterpret_cast<ReusableStringStream*>(object + kOffset) = {kOwnStream, stream};
}

template <std::size_t kOffset>
void returnStream(char* object) {
  const auto& reusable = *reinterpret_cast<ReusableStringStream*>(object + kOffset);
  if (reusable.index != kOwnStream) return;
  destroyTestStream(reusable.stream);
  release(reusable.stream);
}

/// False if the check counts as passed after all.
bool failsTest(const AssertionInfo& info, bool failed) {
  if (failed && (info.disposition & kSuppressFail) == 0) return true;
  if (failed || running->extras != nullptr) extras().lastCheckFailed = failed;
  return false;
}

[[noreturn]] void failWith(const AssertionInfo& info, std::string_view link, std::string_view detail) {
  std::string message(info.macro.view());
  if (info.expression.size != 0) message.append("(").append(info.expression.view()).append(")");
  failCheck(message.append(link).append(detail), info.where.file, info.where.line);
}

// An AssertionHandler starts with its AssertionInfo, so these can stand in for its member functions.
void handleExpr(const AssertionInfo& info, const TransientExpression& expression) {
  if (!failsTest(info, expression.result == ((info.disposition & kFalseTest) != 0))) return;
  failWith(info, " with ", textWrittenBy([&](std::ostream* values) {
             expression.streamReconstructed[0](&expression, values);
           }));
}

void handleText(const AssertionInfo& info, int result, std::string_view text) {
  if (result == kExplicitSkip) refuse("SKIP belongs outside heddle::explore");
  if (failsTest(info, (result & kFailureBit) != 0)) failWith(info, text.empty() ? "" : ": ", text);
}

void handleStringRefByAddress(const AssertionInfo& info, int result, const StringRef& text) {
  handleText(info, result, text.view());
}
void handleStringRef(const AssertionInfo& info, int result, StringRef text) {
  handleText(info, result, text.view());
}
void handleString(const AssertionInfo& info, int result, const std::string& text) {
  handleText(info, result, text);
}
void handleNonExpr(const AssertionInfo& info, int result) { handleText(info, result, ""); }
void handlePass(const AssertionInfo& info) { failsTest(info, false); }

void handleNotThrown(const AssertionInfo& info) {
  if (failsTest(info, true)) failWith(info, " throws nothing", "");
}
void handleThrown(const AssertionInfo& info, const std::string& text) {
  if (failsTest(info, true)) failWith(info, " throws: ", text);
}
void handleIncomplete(const AssertionInfo& info) {
  if (failsTest(info, true)) failWith(info, " throws", "");
}

std::string (*translateActiveException)() = nullptr;
void handleActiveException(const AssertionInfo& info) { handleThrown(info, translateActiveException()); }

/// The same function, as a member of the RunContext.
template <auto kFunction, typename... Arguments>
constexpr auto withContext(void (* /*signature*/)(Arguments...)) {
  return +[](void* /*context*/, Arguments... arguments) { kFunction(arguments...); };
}
template <auto kFunction>
constexpr auto kOfContext = withContext<kFunction>(kFunction);

bool lastAssertionPassed() { return running->extras == nullptr || !running->extras->lastCheckFailed; }
void pushMessage(const MessageInfo& info) { pushContext(info.message, info.where.file, info.where.line); }
void ignore() {}
void refuseStructure() { refuse("SECTION, GENERATE and BENCHMARK belong outside heddle::explore"); }

/// Null outside a run; empty if it can't be found.
std::optional<void*> runContext(const LinkedCode& code) {
  if (auto* function = code.find<void*()>("_ZN5Catch16getResultCaptureEv")) {
    try {
      return function();
    } catch (...) {
      return nullptr;
    }
  }
  // Where that function is inline, the context is an object that holds the configuration and then this.
  if (auto* context = code.find<void*>("_ZN5Catch7Context14currentContextE")) return context[1];
  return std::nullopt;
}

std::string asFilter(const std::string& name) {
  std::string filter;
  for (const char letter : name) {
    if (std::ispunct(static_cast<unsigned char>(letter)) != 0) filter += '\\';
    filter += letter;
  }
  return filter;
}

/// Up to 3.13 they are called through the virtual table, which also defeats speculative inlining.
void replaceRunContext(const LinkedCode& code) {
  const std::string scope = "_ZN5Catch10RunContext";
  const auto replace = [&](const std::string& member, auto* replacement) {
    code.override(kTable, scope + member, replacement);
    code.redirect(scope + member, replacement);
  };
  for (const char* member : {"14sectionStarted", "23acquireGeneratorTracker", "18benchmarkPreparing"})
    replace(member, refuseStructure);
  for (const char* member : {"22notifyAssertionStarted", "22emplaceUnscopedMessage"}) replace(member, ignore);
  code.override(kTable, scope + "19lastAssertionPassed", lastAssertionPassed);
  replace("17pushScopedMessage", kOfContext<pushMessage>);
  replace("16popScopedMessage", popContext);
  replace("10handleExprERKNS_13AssertionInfoERKNS_20ITransientExpression", kOfContext<handleExpr>);
  replace("13handleNonExprERKNS_13AssertionInfoENS_9ResultWas6OfType", kOfContext<handleNonExpr>);
  replace("34handleUnexpectedExceptionNotThrownERKNS_13AssertionInfo", kOfContext<handleNotThrown>);
  replace("33handleUnexpectedInflightExceptionERKNS_13AssertionInfo", kOfContext<handleThrown>);
  replace("16handleIncompleteERKNS_13AssertionInfo", kOfContext<handleIncomplete>);
  const std::string message = "13handleMessageERKNS_13AssertionInfoENS_9ResultWas6OfTypeE";
  replace(message + "RKNS_9StringRef", kOfContext<handleStringRefByAddress>);
  replace(message + "NS_9StringRef", kOfContext<handleStringRef>);
  replace(message + "ONSt7__cxx11", kOfContext<handleString>);
}

void replaceAssertionHandler(const LinkedCode& code) {
  code.redirect(handlerMember(kHandleExpr), handleExpr);
  code.redirect(handlerMember(kHandleMessage, "ONSt7__cxx11"), handleString);
  code.redirect(handlerMember(kHandleNotThrown), handleNotThrown);
  code.redirect(handlerMember("16finishIncomplete"), handleIncomplete);
  for (const char* member : {"31handleExceptionThrownAsExpected", "34handleExceptionNotThrownAsExpected",
                             "25handleThrowingCallSkipped"})
    code.redirect(handlerMember(member), handlePass);
  translateActiveException = code.find<std::string()>("_ZN5Catch24translateActiveExceptionB5cxx11Ev");
  if (translateActiveException != nullptr)
    code.redirect(handlerMember("33handleUnexpectedInflightException"), handleActiveException);
  code.redirect("_ZN5Catch7SectionC", refuseStructure);
  code.redirect("_ZN5Catch10Generators23acquireGeneratorTracker", refuseStructure);
}

/// A failure that gets past both is told to a reporter, by a virtual call that no optimiser removes.
void guardReporters(const LinkedCode& code) {
  for (const LinkedSymbol& symbol : code.startingWith("_ZN5Catch")) {
    if (symbol.name.find("14assertionEndedE") != std::string::npos) code.redirect(symbol.name, missCheck);
  }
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

/// Calls `report` with the AssertionHandler of a CHECK, as the macros do.
bool catches(const LinkedCode& code, const std::function<void(void* handler)>& report) {
  return isCaught([&] {
    std::array<void*, 32> handler{};
    const StringRef macro{"CHECK", 5};
    const SourceLineInfo where{kProofFile, kProofLine};
    using Version2 = void(void*, const StringRef&, const SourceLineInfo&, StringRef, int);
    using Version3 = void(void*, StringRef, const SourceLineInfo&, StringRef, int);
    if (auto* construct = code.findAny<Version2>(handlerMember("C1ERKNS_9StringRef"))) {
      construct(&handler, macro, where, macro, kContinueOnFailure);
    } else {
      code.findAny<Version3>(handlerMember("C1ENS_9StringRef"))(&handler, macro, where, macro,
                                                                kContinueOnFailure);
    }
    report(&handler);
  });
}

bool catchesEveryKind(const LinkedCode& code) {
  const auto falseExpression = [&](void* handler) {
    const auto writeNothing = +[](const TransientExpression* /*expression*/, std::ostream* /*values*/) {};
    code.find<void(void*, const TransientExpression&)>(handlerMember(kHandleExpr))(
        handler, {&writeNothing, false, false});
  };
  const auto explicitFailure = [&](void* handler) {
    // A std::string starts as a StringRef does.
    if (auto* byValue =
            code.findAny<void(void*, int, StringRef)>(handlerMember(kHandleMessage, "NS_9StringRef")))
      return byValue(handler, kExplicitFailure, {"", 0});
    code.findAny<void(void*, int, const std::string&)>(handlerMember(kHandleMessage))(handler,
                                                                                      kExplicitFailure, "");
  };
  const auto missingException = [&](void* handler) {
    code.find<void(void*)>(handlerMember(kHandleNotThrown))(handler);
  };
  // What the linker has dropped, no macro calls.
  const auto catchesIfLinked = [&](std::string_view member, const auto& report) {
    return !code.mentions(handlerMember(member)) || catches(code, report);
  };
  return catches(code, falseExpression) && catchesIfLinked(kHandleMessage, explicitFailure) &&
         catchesIfLinked(kHandleNotThrown, missingException);
}

bool isLinked(const LinkedCode& code) {
  return code.mentions(handlerMember("")) || code.mentions("_ZN5Catch10RunContext");
}

std::optional<TestCase> currentCase(const LinkedCode& code, const std::vector<std::string>& arguments) {
  auto* nameOf = code.find<std::string(void*)>("_ZNK5Catch10RunContext18getCurrentTestNameB5cxx11Ev");
  void* context = nameOf != nullptr ? runContext(code).value_or(nullptr) : nullptr;
  if (context == nullptr) return std::nullopt;
  TestCase test{nameOf(context)};
  test.arguments = {asFilter(test.name)};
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

bool takeOver(const LinkedCode& code) {
  auto* version = code.find<const Version&()>("_ZN5Catch14libraryVersionEv");
  if (version == nullptr || std::pair(version().major, version().minor) < std::pair(2U, 11U)) return false;
  replaceRunContext(code);
  if (version().major >= 3) replaceAssertionHandler(code);
  guardReporters(code);
  redirectMessages(code);
  // Outside a run, every check throws.
  return runContext(code) == std::optional<void*>(nullptr) || catchesEveryKind(code);
}

}  // namespace catch2

const Framework kCatch2{"Catch2", catch2::isLinked, catch2::currentCase, catch2::takeOver};

}  // namespace heddle
