#include "explorer/counterexample/delay_notes.hpp"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "explorer/protocol/duration.hpp"

namespace heddle {
namespace {

/// Rounds down to three digits, unless it is whole seconds.
std::string roughly(Nanoseconds length) {
  Nanoseconds scale = 1;
  while (length / scale >= 1000 && scale < 1'000'000'000) scale *= 10;
  return formatDuration(std::min(length / scale * scale, kLongestDuration));
}

std::string describeDelay(const Delay& delay) {
  const std::string thread = threadName(delay.thread);
  const std::string length = roughly(delay.length);
  if (delay.kind == Delay::Kind::TimeOut) {
    return fmt::format(
        "this needs {0}'s wait of {1} to time out; if no thread is held up that long, use --patience {1}",
        thread, length);
  }
  if (delay.kind == Delay::Kind::Stall) {
    return fmt::format(
        "this needs {0} to stall for {1} before it reads the clock; --patience {1} or --stalls 0 rules that "
        "out",
        thread, length);
  }
  return fmt::format("{} polls the clock for {} while the others are held up; --patience limits that", thread,
                     length);
}

}  // namespace

void addDelayNotes(const Program& program, SourceNames& names, Violation& violation) {
  std::map<std::tuple<Delay::Kind, std::string, std::uint32_t>, Note> notes;
  for (const Delay& delay : std::span(program.view().delays).first(program.status().delays)) {
    const SourceLine where = names.userLine(delay.stack);
    notes[{delay.kind, where.file, where.line}] = {where, describeDelay(delay)};
  }
  for (const auto& [key, note] : notes) violation.notes.push_back(note);
}

}  // namespace heddle
