// A formatter may break the header at any space, and people put comments of their own around and between
// its lines. So fields are read as a stream of words, and the reader looks for more on every later line.
#include "explorer/script/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "explorer/protocol/duration.hpp"
#include "explorer/protocol/names.hpp"
#include "explorer/protocol/pruning_names.hpp"
#include "explorer/script/printable.hpp"
#include "explorer/script/scanner.hpp"
#include "explorer/script/script_text.hpp"
#include "explorer/script/suppression_file.hpp"

namespace heddle {
namespace {

constexpr auto kKeys = std::to_array<std::string_view>(
    {"test", "model", "switch-at", "races", "spurious", "stalls", "patience", "reuse", "stack-bytes",
     "max-steps", "ignore", "suppress", "fact", "disable", "argument", "statements"});
constexpr std::uint64_t kMaxCount = std::numeric_limits<std::uint32_t>::max();
constexpr std::size_t kLineWidth = 78;

bool mayRepeat(std::string_view key) {
  return key == "ignore" || key == "suppress" || key == "fact" || key == "argument";
}

bool isKey(std::string_view word) { return std::find(kKeys.begin(), kKeys.end(), word) != kKeys.end(); }

class HeaderReader {
 public:
  explicit HeaderReader(std::string_view comments) : scanner_(comments) { script_.test = "main"; }

  Header read() {
    findSignature();
    const std::uint64_t version = scanner_.number(kMaxCount);
    if (version == 0 || version > kScriptFormat) {
      scanner_.fail(fmt::format("this script has format {}, and this Heddle reads formats 1 to {}", version,
                                kScriptFormat));
    }
    script_.settings.scriptFormat = static_cast<std::uint32_t>(version);
    lastFieldLine_ = scanner_.line();
    while (!scanner_.atEnd()) {
      scanner_.skipSpacesAndLines();
      const bool promised = scanner_.accept(";");
      scanner_.skipSpaces();
      const bool dueOnThisLine = promised && !scanner_.atLineEnd();
      if (field(promised)) continue;
      if (dueOnThisLine) scanner_.failExpecting("a header field such as 'model: rc11'");
      if (scanner_.line() == lastFieldLine_ && scanner_.sees(",")) scanner_.failExpecting("';'");
      scanner_.takeUntil("\n");
    }
    return {std::move(script_), statements_};
  }

 private:
  void findSignature() {
    for (scanner_.skipSpacesAndLines(); !scanner_.atEnd(); scanner_.skipSpacesAndLines()) {
      const auto acceptWord = [this](std::string_view word) {
        const bool found = scanner_.accept(word);
        if (found) scanner_.skipSpacesAndLines();
        return found;
      };
      if (acceptWord("heddle") && acceptWord("script") && scanner_.seesDigit()) return;
      scanner_.takeUntil("\n");
    }
    failAtLine(
        1, "no header; a script starts with a line such as '// heddle script 2; test: main; model: rc11'");
  }

  /// Reads `key: value` if that comes next. Unless a `;` has `promised` a field, it may be a remark instead.
  bool field(bool promised) {
    scanner_.skipSpacesAndLines();
    Scanner ahead = scanner_;
    const std::string_view key = ahead.word("-");
    ahead.skipSpaces();
    if (key.empty() || !ahead.accept(":")) return false;
    if (!isKey(key)) {
      if (!promised) return false;
      scanner_.fail(fmt::format("unknown header field '{}'; the fields are {}", key, fmt::join(kKeys, ", ")));
    }
    if (!mayRepeat(key) && !seen_.emplace(key).second) {
      scanner_.fail(fmt::format("the header gives '{}' twice; reword this line if it is a remark", key));
    }
    scanner_ = ahead;
    scanner_.skipSpacesAndLines();
    value(key);
    lastFieldLine_ = scanner_.line();
    scanner_.skipSpaces();
    if (!promised && !scanner_.atLineEnd() && !scanner_.sees(";")) {
      scanner_.fail(fmt::format("more follows the value of '{}'; reword this line if it is a remark", key));
    }
    return true;
  }

  void value(std::string_view key) {
    Settings& settings = script_.settings;
    if (key == "test") script_.test = text(";\n");
    if (key == "fact") script_.facts.insert(text("; \t\n"));
    if (key == "argument") script_.programArguments.push_back(argument());
    if (key == "statements") statements_ = scanner_.number(kMaxCount);
    if (key == "ignore") ignore(settings);
    if (key == "suppress") suppress(settings);
    if (key == "model") settings.model = choice<Model>(key);
    if (key == "switch-at") settings.switchAt = choice<SwitchAt>(key);
    if (key == "races") settings.races = choice<Races>(key);
    if (key == "spurious") settings.spurious = static_cast<std::uint32_t>(scanner_.number(kMaxCount));
    if (key == "stalls") settings.stalls = static_cast<std::uint32_t>(scanner_.number(kMaxCount));
    if (key == "patience") settings.patience = duration();
    if (key == "reuse") settings.reuse = static_cast<std::uint32_t>(scanner_.number(kMaxCount));
    if (key == "max-steps") settings.maxSteps = static_cast<std::uint32_t>(scanner_.number(kMaxCount));
    if (key == "disable") settings.disabled = prunings();
    if (key == "stack-bytes") settings.stackBytes = scanner_.number(kMaxStackBytes);
  }

  void ignore(Settings& settings) {
    const std::string_view kind = scanner_.word();
    if (kind != "leak" && kind != "exit")
      scanner_.fail(fmt::format("'{}' is no value of 'ignore'; use one of leak, exit", kind));
    (kind == "leak" ? settings.ignoresLeaks : settings.ignoresExit) = true;
  }

  void suppress(Settings& settings) {
    const std::string line = text(";\n");
    try {
      if (auto suppression = parseSuppression(line)) settings.suppressions.insert(std::move(*suppression));
    } catch (const std::runtime_error& error) {
      scanner_.fail(error.what());
    }
  }

  std::string text(std::string_view stops) {
    if (scanner_.sees("\"")) return scanner_.string();
    const std::string_view bare = trimmed(scanner_.takeUntil(stops));
    if (bare.empty()) scanner_.failExpecting("a value");
    return std::string(bare);
  }

  /// Always quoted, so that no remark that starts with "argument:" is passed to the program.
  std::string argument() {
    if (!scanner_.sees("\"")) scanner_.failExpecting("a program argument in double quotes");
    return scanner_.string();
  }

  PruningSet prunings() {
    const std::string_view list = scanner_.word("-,");
    if (const auto found = pruningsNamed(list)) return *found;
    scanner_.fail(
        fmt::format("'{}' is no value of 'disable'; use some of {}", list, pruningNames(kAllPrunings, ", ")));
  }

  std::int64_t duration() {
    const std::string word = text("; \t\n");
    if (const auto nanoseconds = parseDuration(word)) return *nanoseconds;
    scanner_.fail(fmt::format("'{}' is not {}", printable(word), kDurationShape));
  }

  template <NamedEnum Enum>
  Enum choice(std::string_view key) {
    const std::string_view word = scanner_.word();
    if (const auto found = named<Enum>(word)) return *found;
    scanner_.fail(
        fmt::format("'{}' is no value of '{}'; use one of {}", word, key, fmt::join(namesOf(Enum{}), ", ")));
  }

  Scanner scanner_;
  Script script_;
  std::uint64_t statements_ = 0;
  std::set<std::string> seen_;
  std::uint32_t lastFieldLine_ = 0;
};

std::string bareOrQuoted(const std::string& text) {
  const auto isPlain = [](char c) { return c > ' ' && c < 0x7f && c != ';' && c != '"' && c != '\\'; };
  return !text.empty() && std::all_of(text.begin(), text.end(), isPlain) ? text : stringLiteral(text);
}

}  // namespace

Header parseHeader(std::string_view comments) { return HeaderReader(comments).read(); }

std::string formatHeader(const Script& script, bool counts) {
  std::string header = fmt::format("// heddle script {}", script.settings.scriptFormat);
  std::size_t lineStart = 0;
  const auto add = [&](std::string_view key, std::string_view value) {
    const std::string field = fmt::format("{}: {}", key, value);
    header += ';';
    if (header.size() - lineStart + field.size() + 2 > kLineWidth) {
      lineStart = header.size() + 1;
      header += "\n//";
    }
    header += ' ' + field;
  };
  const Settings& settings = script.settings;
  const Settings defaults;
  add("test", bareOrQuoted(script.test));
  add("model", name(settings.model));
  if (settings.switchAt != defaults.switchAt) add("switch-at", name(settings.switchAt));
  if (settings.races != defaults.races) add("races", name(settings.races));
  if (settings.spurious != defaults.spurious) add("spurious", std::to_string(settings.spurious));
  if (settings.stalls != defaults.stalls) add("stalls", std::to_string(settings.stalls));
  if (settings.patience) add("patience", formatDuration(*settings.patience));
  if (settings.reuse != defaults.reuse) add("reuse", std::to_string(settings.reuse));
  if (settings.stackBytes != defaults.stackBytes) add("stack-bytes", std::to_string(settings.stackBytes));
  if (settings.maxSteps > defaults.maxSteps) add("max-steps", std::to_string(settings.maxSteps));
  if (settings.disabled != 0) add("disable", pruningNames(settings.disabled));
  if (settings.ignoresLeaks) add("ignore", "leak");
  if (settings.ignoresExit) add("ignore", "exit");
  for (const std::string& suppression : settings.suppressions) add("suppress", stringLiteral(suppression));
  for (const std::string& fact : script.facts) add("fact", bareOrQuoted(fact));
  for (const std::string& argument : script.programArguments) add("argument", stringLiteral(argument));
  if (counts) add("statements", std::to_string(script.statements.size()));
  return header + '\n';
}

}  // namespace heddle
