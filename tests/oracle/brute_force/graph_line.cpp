#include "tests/oracle/brute_force/graph_line.hpp"

#include <algorithm>

namespace oracle {
namespace {

std::string spawnPath(std::span<const Thread> threads, int id) {
  const Thread& thread = threads[id];
  return thread.parent == kNone ? "r"
                                : spawnPath(threads, thread.parent) + '.' + std::to_string(thread.birth);
}

}  // namespace

std::string graphLine(const Execution& execution, std::span<const Thread> threads) {
  std::vector<std::string> names;
  std::vector<int> listed(threads.size());
  std::string line;
  for (const Event& event : execution) {
    std::string& name = names.emplace_back();
    const bool chooses = event.kind == Kind::Choice;
    if (!chooses && (event.location == kNone || event.order == Order::Plain)) continue;
    name = spawnPath(threads, event.thread) + '/' + std::to_string(listed[event.thread]++);
    line += name + ':' + (chooses ? 'C' : "RWU"[static_cast<int>(event.kind)]) + ':' +
            std::to_string(event.value) + ':';
    line += !event.reads() ? "-" : event.source == kNone ? "i" : names[event.source];
    line += ':';
    line += event.writes() ? std::to_string(event.rank) : "-";
    line += ' ';
  }
  return line;
}

std::string canonicalGraph(const std::string& line) {
  std::vector<std::string> tokens;
  for (std::size_t start = 0; start < line.size();) {
    const std::size_t end = std::min(line.find(' ', start), line.size());
    std::string& token = tokens.emplace_back(line, start, end - start);
    if (const std::size_t kind = token.find(":U:"); kind != std::string::npos) {
      token.erase(kind + 3, token.find(':', kind + 3) - kind - 3);
    }
    start = end + 1;
  }
  std::sort(tokens.begin(), tokens.end());
  std::string canonical;
  for (const std::string& token : tokens) canonical += token + ' ';
  return canonical;
}

}  // namespace oracle
