#include "explorer/simulation/trace.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "explorer/protocol/names.hpp"
#include "explorer/script/printable.hpp"

namespace heddle::simulation {
namespace {

constexpr int kTraceVersion = 1;
constexpr std::size_t kBufferBytes = std::size_t{1} << 16;
constexpr std::array<std::string_view, 13> kEventNames = {
    "Started", "Sent",      "Arrived",     "Dropped", "Duplicated", "Fired", "Wrote",
    "Crashed", "Restarted", "Partitioned", "Healed",  "Logged",     "Broken"};

void appendJsonString(std::string& json, std::string_view text) {
  json += '"';
  for (const char character : printable(text)) {
    if (character == '"' || character == '\\') json += '\\';
    json += character;
  }
  json += '"';
}

}  // namespace

TraceWriter::TraceWriter(Director& inner, Runner& runner, const Assignment& assignment, std::uint64_t seed)
    : Relay(inner), runner_(runner), path_(assignment.settings.traceFile) {
  if (path_.empty()) return;
  file_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file_ < 0)
    throw Uncheckable(fmt::format("can't write the trace to {}: {}", path_, std::strerror(errno)));
  buffer_ = fmt::format(R"({{"format":{},"seed":{})", kTraceVersion, seed);
  addText("test", assignment.test);
  endLine();
}

TraceWriter::~TraceWriter() {
  if (!isOpen()) return;
  flush();
  close(file_);
}

void TraceWriter::record(const Happening& happening) {
  Relay::record(happening);
  if (!isOpen()) return;
  const World& world = runner_.world();
  beginLine(kEventNames[happening.kind]);
  switch (happening.kind) {
    case Event::Sent:
    case Event::Arrived:
    case Event::Dropped:
    case Event::Duplicated:
      addText("from", world.nameOf(happening.node));
      addText("to", world.nameOf(happening.peer));
      buffer_ += fmt::format(R"(,"id":{})", happening.number);
      addText("message", happening.text);
      if (happening.kind == Event::Dropped) addText("reason", happening.detail);
      break;
    case Event::Partitioned:
      buffer_ += R"(,"sides":[)";
      for (const std::vector<int>& side : happening.sides) {
        buffer_ += buffer_.back() == ']' ? ",[" : "[";
        for (const int node : side) {
          if (node != side.front()) buffer_ += ',';
          appendJsonString(buffer_, world.nameOf(node));
        }
        buffer_ += ']';
      }
      buffer_ += ']';
      break;
    case Event::Broken:
      addText("rule", happening.text);
      addPlace(happening.where);
      break;
    case Event::Healed: break;
    default: addText("node", world.nameOf(happening.node));
  }
  if (happening.kind == Event::Fired) buffer_ += fmt::format(R"(,"timer":{})", happening.number);
  if (happening.kind == Event::Logged) addText("text", happening.text);
  if (happening.kind == Event::Wrote) {
    addText("key", happening.detail);
    addText("value", happening.text);
  }
  endLine();
}

void TraceWriter::noteFault(const Fault& fault) {
  Relay::noteFault(fault);
  if (!isOpen() || fault.kind == ViolationKind::Invariant) return;
  beginLine("Failed");
  addText("kind", name(fault.kind));
  addPlace(runner_.findingOf(fault).where);
  endLine();
}

void TraceWriter::finish() {
  if (isOpen()) flush();
  if (error_ != 0)
    throw Uncheckable(fmt::format("can't write the trace to {}: {}", path_, std::strerror(error_)));
}

void TraceWriter::beginLine(std::string_view event) {
  const World& world = runner_.world();
  buffer_ += fmt::format(R"({{"step":{},"us":{},"event":"{}")", world.steps, world.now.count(), event);
}

void TraceWriter::addText(std::string_view key, std::string_view text) {
  buffer_.append(",\"").append(key).append("\":");
  appendJsonString(buffer_, text);
}

void TraceWriter::addPlace(const SourceLine& where) {
  addText("file", where.file);
  buffer_ += fmt::format(R"(,"line":{})", where.line);
}

void TraceWriter::endLine() {
  buffer_ += "}\n";
  if (buffer_.size() >= kBufferBytes) flush();
}

void TraceWriter::flush() {
  for (std::string_view rest = buffer_; !rest.empty() && error_ == 0;) {
    const ssize_t written = write(file_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      error_ = errno;
    }
  }
  buffer_.clear();
}

}  // namespace heddle::simulation
