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

TraceWriter::TraceWriter(SimulationHost& host, const Assignment& assignment)
    : host_(host), test_(assignment.test), path_(assignment.settings.traceFile) {
  if (path_.empty()) return;
  file_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file_ < 0)
    throw Uncheckable(fmt::format("can't write the trace to {}: {}", path_, std::strerror(errno)));
}

void TraceWriter::beginRun(std::uint64_t seed) {
  if (!isOpen()) return;
  if (error_ != 0) finish();
  buffer_ += fmt::format(R"({{"format":{},"seed":{})", kTraceVersion, seed);
  addText("test", test_);
  endLine();
}

TraceWriter::~TraceWriter() {
  if (!isOpen()) return;
  flush();
  close(file_);
}

void TraceWriter::record(const TraceEvent& traced) {
  if (!isOpen()) return;
  beginLine(kEventNames[traced.kind]);
  switch (traced.kind) {
    case Event::Sent:
    case Event::Arrived:
    case Event::Dropped:
    case Event::Duplicated:
      addText("from", host_.nameOf(traced.node));
      addText("to", host_.nameOf(traced.peer));
      buffer_ += fmt::format(R"(,"id":{})", traced.number);
      addText("message", traced.text);
      if (traced.kind == Event::Dropped) addText("reason", traced.detail);
      break;
    case Event::Partitioned:
      buffer_ += R"(,"sides":[)";
      for (const std::vector<int>& side : traced.sides) {
        buffer_ += buffer_.back() == ']' ? ",[" : "[";
        for (const int node : side) {
          if (node != side.front()) buffer_ += ',';
          appendJsonString(buffer_, host_.nameOf(node));
        }
        buffer_ += ']';
      }
      buffer_ += ']';
      break;
    case Event::Broken:
      addText("rule", traced.text);
      addPlace(traced.where);
      break;
    case Event::Healed: break;
    default: addText("node", host_.nameOf(traced.node));
  }
  if (traced.kind == Event::Fired) buffer_ += fmt::format(R"(,"timer":{})", traced.number);
  if (traced.kind == Event::Logged) addText("text", traced.text);
  if (traced.kind == Event::Wrote) {
    addText("key", traced.detail);
    addText("value", traced.text);
  }
  endLine();
}

void TraceWriter::noteFault(const Fault& fault) {
  if (!isOpen()) return;
  const Failure failure = host_.failureOf(fault);
  if (failure.kind == ViolationKind::Invariant) return;
  beginLine("Failed");
  addText("kind", name(failure.kind));
  addPlace(failure.where);
  endLine();
}

void TraceWriter::finish() {
  if (isOpen()) flush();
  if (error_ != 0)
    throw Uncheckable(fmt::format("can't write the trace to {}: {}", path_, std::strerror(error_)));
}

void TraceWriter::beginLine(std::string_view event) {
  buffer_ += fmt::format(R"({{"step":{},"us":{},"event":"{}")", host_.steps(), host_.now().count(), event);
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
