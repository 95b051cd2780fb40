#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <random>
#include <string>
#include <vector>

#include "explorer/script/printable.hpp"
#include "explorer/script/script_text.hpp"
#include "tests/support/catch.hpp"

namespace heddle {
namespace {

using boost::replace_all_copy;

const std::string kHeader = "// heddle script 1; test: two words; model: tso; spurious: 0\n";
const std::string kSample = kHeader + R"(sch.switchContextTo(root);         // starts threads 0 and 1
sch.switchContextTo(0, steps(2));  // counter.cpp:7  load counter -> 0
sch.readStale(step(1), 2);
sch.deliver("a b", 1000);
)";

/// All that a replay depends on.
std::string meaning(Script script) {
  for (Statement& statement : script.statements) statement.comment.clear();
  return formatScript(script);
}

std::string randomText(std::mt19937& random) {
  static const std::vector<std::string> pieces = {"a",           "main",
                                                  " ",           "  ",
                                                  ";",           ":",
                                                  "\"",          "\\",
                                                  "\n",          "\r",
                                                  "\t",          "//",
                                                  "/*",          "*/",
                                                  "é",           ",",
                                                  "7",           "*",
                                                  "\x1b",        "\xff",
                                                  "\xc2\xa0",    "\xef\xbb\xbf",
                                                  "; model: sc", "sch.x();",
                                                  "?",           std::string(1, '\0')};
  std::string text;
  for (auto count = random() % 6; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

Script randomScript(std::mt19937& random) {
  Script script{.test = randomText(random)};
  script.settings.model = static_cast<Model>(random() % 3);
  script.settings.races = static_cast<Races>(random() % 2);
  script.settings.switchAt = static_cast<SwitchAt>(random() % 2);
  script.settings.spurious = random() % 3;
  script.settings.stackBytes <<= random() % 2;
  while (random() % 3 == 0) script.facts.insert(randomText(random));
  while (random() % 3 == 0) script.programArguments.push_back(randomText(random));
  while (random() % 5 != 0) {
    Statement statement{.verb = "verb", .comment = randomText(random)};
    while (random() % 2 == 0) {
      const std::vector<Argument> arguments = {{.name = "root"},
                                               {.number = random() % kMaxScriptNumber},
                                               {.name = "steps", .number = random() % 9},
                                               {.text = randomText(random)}};
      statement.arguments.push_back(arguments[random() % arguments.size()]);
    }
    script.statements.push_back(statement);
  }
  return script;
}

TEST_CASE("a script is read field by field") {
  const Script script = parseScript(kSample);
  CHECK(script.test == "two words");
  CHECK(script.settings == Settings{.model = Model::Tso, .spurious = 0, .scriptFormat = 1});
  REQUIRE(script.statements.size() == 4);
  CHECK(countSwitches(script) == 2);
  const Statement& turn = script.statements[1];
  CHECK(turn.verb == "switchContextTo");
  CHECK(turn.arguments == std::vector<Argument>{{.number = 0}, {.name = "steps", .number = 2}});
  CHECK(turn.comment == "counter.cpp:7  load counter -> 0");
  CHECK(turn.line == 3);
  CHECK(script.statements[3].arguments == std::vector<Argument>{{.text = "a b"}, {.number = 1000}});
}

TEST_CASE("a script as people keep it reads like the clean one") {
  const std::string body = kSample.substr(kHeader.size());
  const std::vector<std::string> variants = {
      replace_all_copy(kSample, "\n", "\r\n"),
      replace_all_copy(kSample, "\n", "\r"),
      replace_all_copy(kSample, " ", "\xc2\xa0"),
      replace_all_copy(kSample, "\n", " \t\n\n  "),
      replace_all_copy(replace_all_copy(kSample, "(", " (\n  "), ")", " /* why */ )"),
      replace_all_copy(kSample, "1000", "1'000"),
      replace_all_copy(kSample, "\"a b\"", "\"a \"\n  \"b\""),
      replace_all_copy(kSample, "2);\nsch", "2); sch"),
      replace_all_copy(kSample, "starts threads", "sch.choose(1); model: sc, and\n// threads"),
      kSample.substr(0, kSample.size() - 1),
      "\xef\xbb\xbf" + kSample,
      "/* Copyright: somebody.\n * Licence: MIT */\n\n" + kSample,
      kHeader + "// Found on a Friday; see the ticket.\n// TODO: rename\n" + body,
      "//heddle  script 1;test:two words ;model:tso;spurious:0;\n" + body,
      "// heddle script 1; test: \"two\n// words\"; model:\n// tso;\n// spurious: 0\n" + body,
      "/* heddle script 1; test: two words;\n * model: tso; spurious: 0 */\n" + body,
  };
  for (const std::string& variant : variants) {
    INFO(printable(variant));
    CHECK(meaning(parseScript(variant)) == meaning(parseScript(kSample)));
  }
}

TEST_CASE("a faulty script is refused with its line and the cause") {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"", "line 1: no header"},
      {"sch.switchContextTo(0);", "line 1: no header"},
      {"// heddle script 3", "line 1: this script has format 3"},
      {"// heddle script 2; patience: soon", "'soon' is not a duration"},
      {"// heddle script 1; model: arm", "'arm' is no value of 'model'; use one of sc, tso, rc11"},
      {"// heddle script 1; modle: sc", "unknown header field 'modle'"},
      {"// heddle script 1, model: sc", "line 1: expected ';'"},
      {"// heddle script 1; model: sc\n// model: tso", "line 2: the header gives 'model' twice"},
      {"// heddle script 1; stack-bytes: 99999999999999", "above the limit"},
      {kHeader + "\nsch.choose(1)\nsch.choose(2);", "line 3: expected ';'"},
      {kHeader + "sch.choose(-1);", "line 2: expected an argument"},
      {kHeader + "sch.choose(010);", "line 2: '010' would be octal"},
      {kHeader + "sch.choose(0x10);", "line 2: '0x10' is not a decimal number"},
      {kHeader + "sch.choose(1.5);", "line 2: expected ',' or ')'"},
      {kHeader + "sch.f(steps(99999999999999999999999));",
       "line 2: 99999999999999999999999 is above the limit"},
      {kHeader + "sch.f(\"open);\nsch.f(\"b\");", "line 2: this string has no closing quote"},
      {kHeader + "/* open\nsch.choose(1);", "line 2: this comment has no closing */"},
      {kHeader + "<<<<<<< HEAD", "line 2: expected a statement"},
      {kHeader + "sch.choose(", "line 2: expected an argument"},
      {std::string("\xff\xfe/\0/\0", 6), "binary or UTF-16"},
  };
  for (const auto& [text, cause] : faults) CHECK_THROWS_WITH(parseScript(text), hasText(cause));
}

TEST_CASE("a file that can't be a script is refused by name") {
  CHECK_THROWS_WITH(loadScript("no such é.script"), hasText("no such é.script: No such file"));
  CHECK_THROWS_WITH(loadScript(HEDDLE_SOURCE_DIR), hasText("Is a directory"));
  CHECK_THROWS_WITH(loadScript("/dev/zero"), hasText("at most 64 MiB"));
}

TEST_CASE("any script is read back as it was written, one statement to a line") {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const Script written = randomScript(random);
    const std::string text = formatScript(written);
    INFO(text);
    const Script read = parseScript(text);
    REQUIRE(read.test == written.test);
    REQUIRE(read.settings == written.settings);
    REQUIRE(read.facts == written.facts);
    REQUIRE(read.programArguments == written.programArguments);
    REQUIRE(read.statements.size() == written.statements.size());
    for (std::size_t index = 0; index < read.statements.size(); ++index) {
      REQUIRE(read.statements[index].arguments == written.statements[index].arguments);
      REQUIRE(read.statements[index].line == read.statements[0].line + index);
    }
    REQUIRE(text.find("\\\n") == std::string::npos);
  }
}

TEST_CASE("damaged text is refused within its lines, or read as a script that is stable") {
  std::mt19937 random(2);
  int accepted = 0;
  int refused = 0;
  for (int round = 0; round < 30000; ++round) {
    std::string text = round % 2 == 0 ? kSample : formatScript(randomScript(random));
    for (auto edits = 1 + random() % 3; edits > 0; --edits) {
      const std::size_t at = random() % (text.size() + 1);
      const std::size_t length = random() % 4;
      const std::vector<std::string> patches = {"", randomText(random), text.substr(at / 2, 9),
                                                std::string(1, static_cast<char>(random()))};
      text.replace(at, length, patches[random() % patches.size()]);
    }
    INFO(printable(text));
    std::string first;
    try {
      first = meaning(parseScript(text));
    } catch (const ScriptError& error) {
      const auto breaks =
          std::count_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; });
      REQUIRE(error.line() <= breaks + 1);
      REQUIRE(printable(error.what()) == error.what());
      ++refused;
      continue;
    }
    REQUIRE(meaning(parseScript(first)) == first);
    ++accepted;
  }
  CHECK(accepted > 1000);
  CHECK(refused > 1000);
}

TEST_CASE("printable text can't steer a terminal") {
  CHECK(printable("é\tb\n\x1b[2J\xff") == R"(é b\n\x1b[2J\xff)");
  CHECK(printable("\u2028") == R"(\xe2\x80\xa8)");
}

}  // namespace
}  // namespace heddle
