#include <fmt/format.h>

#include <algorithm>

#include "explorer/reports/terminal/paint.hpp"
#include "explorer/reports/terminal/sources.hpp"
#include "explorer/reports/terminal/terminal_report.hpp"
#include "explorer/reports/terminal/wording.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {
namespace {

/// A long turn shows this many steps at each end.
constexpr std::size_t kStepsAtEachEnd = 12;
/// A longer cell pushes the rest of its own row aside, rather than widening the column.
constexpr std::size_t kWidestColumn = 56;

/// They would repeat the turns, which stand just above.
Script withoutComments(Script script) {
  for (Statement& statement : script.statements) statement.comment.clear();
  return script;
}

class ViolationWriter {
 public:
  ViolationWriter(const Violation& violation, const TerminalStyle& style)
      : violation_(violation), style_(style) {}

  std::string write(const std::string& binary) {
    diagnostic(violation_.where, ink::kRed, headline(violation_));
    for (const Note& note : violation_.notes) diagnostic(note.where, ink::kPlain, "note: " + note.text);
    if (violation_.alsoUnderSc) text_ += paint(style_, ink::kYellow, weakMemoryRemark(violation_)) + '\n';
    story();
    block("Output of the failing run:", "  | ", violation_.output);
    if (violation_.script) block("Script:", "  ", formatScript(withoutComments(*violation_.script)));
    block("To fail without explorer, paste into the test:", "  ", violation_.schedulerLines);
    block("To replay it:", "  ", replayCommand(violation_, binary, style_.explorer));
    return std::move(text_);
  }

 private:
  /// A line of the story. One without a step stands for the steps left out, or for an empty turn.
  struct Row {
    std::string actor;
    std::string place;
    std::string action;
    const StoryStep* step = nullptr;
  };

  /// In the compilers' form, which editors and CI logs turn into links.
  void diagnostic(const SourceLine& where, std::string_view ink, std::string_view message) {
    if (!where.file.empty()) text_ += paint(style_, ink::kBold, place(where) + ':') + ' ';
    std::string_view indent;
    for (const std::string& line : splitLines(message)) {
      text_ += fmt::format("{}{}\n", indent, paint(style_, indent.empty() ? ink : ink::kPlain, line));
      indent = "    ";
    }
    if (const std::string_view source = sources_.text(where); !source.empty()) {
      text_ += fmt::format("{:>5} | {}\n", where.line, printable(source));
    }
  }

  void heading(std::string_view title) { text_ += fmt::format("\n{}\n", paint(style_, ink::kBold, title)); }

  void block(std::string_view title, std::string_view margin, std::string_view body) {
    if (body.empty()) return;
    heading(title);
    for (const std::string& line : splitLines(body)) text_ += fmt::format("{}{}\n", margin, printable(line));
  }

  static void addRows(const StoryTurn& turn, std::vector<Row>& rows) {
    const std::size_t first = rows.size();
    const std::size_t count = turn.steps.size();
    std::size_t hidden = 0;
    for (std::size_t index = 0; index < count; ++index) {
      const StoryStep& step = turn.steps[index];
      const bool nearEnd = index < kStepsAtEachEnd || count - index <= kStepsAtEachEnd;
      if (count > 3 * kStepsAtEachEnd && !nearEnd && !step.fails && !step.stale) {
        ++hidden;
        continue;
      }
      if (hidden > 0) rows.push_back({.action = fmt::format("... {} ...", counted(hidden, "more step"))});
      hidden = 0;
      const bool saysStale = step.text.find("stale") != std::string::npos;
      rows.push_back({.place = printable(shortPlace(step.where)),
                      .action = printable(step.text) + (step.stale && !saysStale ? " (stale)" : ""),
                      .step = &step});
    }
    if (count == 0) rows.push_back({.action = "runs"});
    rows[first].actor = printable(turn.actor);
  }

  static std::size_t columnWidth(const std::vector<Row>& rows, std::string Row::*cell) {
    std::size_t width = 0;
    for (const Row& row : rows) {
      if ((row.*cell).size() <= kWidestColumn) width = std::max(width, (row.*cell).size());
    }
    return width;
  }

  static std::string_view inkOf(const StoryStep* step) {
    if (step == nullptr) return ink::kFaint;
    if (step->fails) return ink::kRed;
    return step->stale ? ink::kYellow : ink::kPlain;
  }

  void story() {
    if (violation_.story.empty()) return;
    heading(fmt::format("How it happens, in {}{}:", counted(violation_.story.size(), "turn"),
                        violation_.minimal ? " (minimal)" : ""));
    std::vector<Row> rows;
    for (const StoryTurn& turn : violation_.story) addRows(turn, rows);
    const std::size_t actorWidth = columnWidth(rows, &Row::actor);
    const std::size_t placeWidth = columnWidth(rows, &Row::place);
    const std::size_t actionWidth = columnWidth(rows, &Row::action);
    std::string_view previousPlace;
    for (const Row& row : rows) {
      const bool repeats = row.step == nullptr || (row.actor.empty() && row.place == previousPlace);
      const std::string_view source = repeats ? std::string_view{} : sources_.text(row.step->where);
      previousPlace = row.place;
      const std::string action = fmt::format("{:<{}}", row.action, source.empty() ? 0 : actionWidth);
      text_ += fmt::format("  {}  {:<{}}  {}",
                           paint(style_, ink::kCyan, fmt::format("{:<{}}", row.actor, actorWidth)), row.place,
                           placeWidth, paint(style_, inkOf(row.step), action));
      if (!source.empty()) text_ += paint(style_, ink::kFaint, fmt::format("  | {}", source));
      text_ += '\n';
    }
  }

  const Violation& violation_;
  const TerminalStyle& style_;
  Sources sources_;
  std::string text_;
};

}  // namespace

std::string formatViolation(const Violation& violation, const std::string& binary,
                            const TerminalStyle& style) {
  return ViolationWriter(violation, style).write(binary);
}

}  // namespace heddle
