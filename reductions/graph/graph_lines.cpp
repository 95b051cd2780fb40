#include "reductions/graph/graph_lines.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <map>

namespace heddle {
namespace {

std::string spawnPath(const Program& program, const ThreadView& thread) {
  const ThreadOrigin origin = program.originOf(thread);
  return origin.parent == nullptr ? "r"
                                  : spawnPath(program, *origin.parent) + "." + std::to_string(origin.ordinal);
}

}  // namespace

void appendGraphLine(const Trail& trail, const std::string& path) {
  static const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  const Graph& graph = trail.graph;
  std::vector<std::string> names(graph.size() + 1, "i");
  std::map<const ThreadView*, unsigned> counts;
  std::string line;
  for (EventId id = 1; id <= graph.size(); ++id) {
    const Event& event = graph[id];
    const EventDetail& detail = trail.details[id];
    if (!event.reads && !event.writes && event.kind != OpKind::Choose) continue;
    names[id] = fmt::format("{}/{}", spawnPath(trail.program, *detail.thread), counts[detail.thread]++);
    const char kind = event.kind == OpKind::Choose ? 'C' : event.updates() ? 'U' : event.reads ? 'R' : 'W';
    Value value = kind == 'C' ? event.decision.variant : event.writes ? detail.written : detail.read;
    // A lock's state names its owner in a way that differs between workers.
    if (detail.action >= Action::Lock && detail.action <= Action::Unlock) value = value != 0 ? 1 : 0;
    line +=
        fmt::format("{}{}:{}:{}:{}:{}", line.empty() ? "" : " ", names[id], kind, value,
                    event.reads ? names[event.source] : "-", event.writes ? std::to_string(event.rank) : "-");
  }
  line += '\n';
  if (write(file, line.data(), line.size()) != static_cast<ssize_t>(line.size()))
    throw Uncheckable("can't write " + path);
}

}  // namespace heddle
