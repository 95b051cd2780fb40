#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "explorer/reports/terminal/abridge.hpp"
#include "explorer/reports/terminal/paint.hpp"
#include "explorer/reports/terminal/sources.hpp"
#include "explorer/reports/terminal/terminal_report.hpp"
#include "explorer/reports/terminal/wording.hpp"
#include "explorer/script/script_text.hpp"

namespace heddle {
namespace {

constexpr StoryLimits kStoryLimits{.steps = 100, .stepsOfTurn = 36};
constexpr std::size_t kMaxNotes = 20;
/// A script that is also in a file is left out where it would make a short story's report longer than this.
constexpr std::size_t kLinesOfShortReport = 30;
constexpr std::size_t kFramesOfShortReport = 3;
constexpr std::size_t kProseWidth = 110;
/// Of the test's output, and of a script that is also in a file.
constexpr std::size_t kMaxBlockLines = 40;
constexpr std::size_t kMaxLineBytes = 1000;
/// A longer cell pushes the rest of its own row aside, rather than widening the column.
constexpr std::size_t kWidestColumn = 56;

/// They would repeat the turns, which stand just above.
Script withoutComments(Script script) {
  for (Statement& statement : script.statements) statement.comment.clear();
  return script;
}

std::string lastLines(const std::string& text) {
  const std::vector<std::string> lines = splitLines(text);
  const std::size_t first = lines.size() - std::min(lines.size(), kMaxBlockLines);
  std::string kept = first == 0 ? "" : fmt::format("... {} ...\n", counted(first, "earlier line"));
  for (const std::string& line : std::span(lines).subspan(first)) {
    kept += line.size() > kMaxLineBytes ? line.substr(0, kMaxLineBytes) + " ...\n" : line + '\n';
  }
  return kept;
}

std::size_t countLines(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

/// A part of a script would pass for the whole, so none of a long one is shown.
std::string unlessLong(const std::string& code, std::string_view home) {
  const std::size_t lines = countLines(code);
  return lines <= kMaxBlockLines ? code : fmt::format("{}, in {}", counted(lines, "line"), home);
}

std::vector<std::string> wrapped(std::string_view prose) {
  std::vector<std::string> lines;
  while (!prose.empty()) {
    std::size_t end = prose.size() <= kProseWidth ? prose.size() : prose.rfind(' ', kProseWidth);
    // "thread 0" and "(line 12)" stay together.
    if (end < prose.size() - 1 && std::isdigit(static_cast<unsigned char>(prose[end + 1])) != 0 && end != 0)
      end = prose.rfind(' ', end - 1);
    if (end == 0 || end > prose.size()) end = std::min(prose.find(' ', 1), prose.size());
    lines.emplace_back(prose.substr(0, end));
    prose.remove_prefix(std::min(end + 1, prose.size()));
  }
  return lines;
}

class ViolationWriter {
 public:
  ViolationWriter(const Violation& violation, const TerminalStyle& style)
      : violation_(violation), style_(style) {}

  std::string write(const std::string& binary) {
    diagnostic(violation_.where, ink::kRed, headline(violation_), true);
    frames(violation_.frames, "      ");
    for (const std::string& line : wrapped(violation_.cause)) text_ += paint(style_, ink::kBold, line) + '\n';
    notes();
    if (violation_.alsoUnderSc) text_ += paint(style_, ink::kYellow, weakMemoryRemark(violation_)) + '\n';
    story();
    block("Output of the failing run:", "  | ", lastLines(violation_.output));
    if (violation_.script) block("Script:", "  ", scriptText());
    block("To fail without explorer, paste into the test:", "  ",
          unlessLong(violation_.schedulerLines, "the JSON report"));
    block("To replay it:", "  ", replayCommand(violation_, binary, style_.explorer));
    block("To look for memory orders that repair it:", "  ",
          ordersCommandFor(violation_, binary, style_.explorer));
    return std::move(text_);
  }

 private:
  /// A line of the story. One without a step stands for an empty turn.
  struct Row {
    std::string actor;
    std::string place;
    std::string action;
    const StoryStep* step = nullptr;
  };

  /// In the compilers' form, which editors and CI logs turn into links.
  void diagnostic(const SourceLine& where, std::string_view ink, std::string_view message,
                  bool quotesSource) {
    if (!where.file.empty()) text_ += paint(style_, ink::kBold, place(where) + ':') + ' ';
    std::string_view indent;
    for (const std::string& line : splitLines(message)) {
      text_ += fmt::format("{}{}\n", indent, paint(style_, indent.empty() ? ink : ink::kPlain, line));
      indent = "    ";
    }
    if (const std::string_view source = sources_.text(where); quotesSource && !source.empty()) {
      text_ += fmt::format("{:>5} | {}\n", where.line, printable(source));
    }
  }

  [[nodiscard]] bool isShort() const { return !style_.fullStory && !violation_.shortStory.empty(); }

  [[nodiscard]] bool isInShortStory(const SourceLine& where) const {
    return isShort() && std::ranges::any_of(violation_.shortStory, [&](const StoryTurn& turn) {
             return std::ranges::find(turn.steps, place(where), [](const StoryStep& step) {
                      return place(step.where);
                    }) != turn.steps.end();
           });
  }

  /// A short report has none of the standard library's, and of many, the innermost and the one that the user
  /// called.
  void frames(LibraryFrames calls, std::string_view indent) {
    if (!style_.fullStory) {
      std::erase_if(calls, [](const LibraryFrame& frame) { return frame.isStandard; });
      if (calls.size() > kFramesOfShortReport)
        calls.erase(calls.begin() + kFramesOfShortReport - 1, calls.end() - 1);
    }
    for (const LibraryFrame& frame : calls) {
      const std::string line = fmt::format("in {}, at {}", frame.where.function, place(frame.where));
      text_ += fmt::format("{}{}\n", indent, paint(style_, ink::kFaint, line));
    }
  }

  void notes() {
    const std::vector<Note>& all = violation_.notes;
    for (const Note& note : std::span(all).first(std::min(all.size(), kMaxNotes))) {
      diagnostic(note.where, ink::kPlain, "note: " + note.text, !isInShortStory(note.where));
      frames(note.frames, "      ");
    }
    if (all.size() > kMaxNotes)
      text_ += fmt::format("... {} ...\n", counted(all.size() - kMaxNotes, "more note"));
  }

  [[nodiscard]] std::string scriptText() const {
    std::string text = formatScript(withoutComments(*violation_.script));
    if (violation_.scriptPath.empty()) return text;
    if (isShort() && countLines(text_) + countLines(text) > kLinesOfShortReport) return "";
    return unlessLong(text, violation_.scriptPath);
  }

  void heading(std::string_view title) { text_ += fmt::format("\n{}\n", paint(style_, ink::kBold, title)); }

  void block(std::string_view title, std::string_view margin, std::string_view body) {
    if (body.empty()) return;
    heading(title);
    for (const std::string& line : splitLines(body)) text_ += fmt::format("{}{}\n", margin, printable(line));
  }

  static void addRows(const StoryTurn& turn, std::vector<Row>& rows) {
    const std::size_t first = rows.size();
    for (const StoryStep& step : turn.steps) {
      const bool saysStale = step.text.find("stale") != std::string::npos;
      rows.push_back({.place = printable(shortPlace(step.where)),
                      .action = printable(step.text) + (step.stale && !saysStale ? " (stale)" : ""),
                      .step = &step});
    }
    if (turn.steps.empty()) rows.push_back({.action = "runs"});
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
    if (step->stale) return ink::kYellow;
    return step->decisive ? ink::kBold : ink::kPlain;
  }

  void story() {
    if (violation_.story.empty()) return;
    heading(fmt::format("How it happens, in {}:", storyLength(violation_)));
    std::vector<Row> rows;
    const std::vector<StoryTurn> shown = isShort()          ? violation_.shortStory
                                         : style_.fullStory ? violation_.story
                                                            : abridged(violation_.story, kStoryLimits);
    for (const StoryTurn& turn : shown) addRows(turn, rows);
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
      if (style_.fullStory && row.step != nullptr) frames(row.step->frames, std::string(actorWidth + 8, ' '));
    }
    if (isShort() && violation_.foldedSteps != 0) {
      const std::string count =
          fmt::format("({} folded; --story full shows {})", counted(violation_.foldedSteps, "more step"),
                      violation_.foldedSteps == 1 ? "it" : "them");
      text_ += fmt::format("  {}\n", paint(style_, ink::kFaint, count));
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
