// A run's trace, as JSON Lines. docs/simulation.md gives the format.
#pragma once

#include "explorer/worker/started_test.hpp"
#include "runtime/host/simulation.hpp"

namespace heddle::simulation {

class TraceWriter final : public Listener {
 public:
  /// Appends to the assignment's trace file, and does nothing if it names none.
  TraceWriter(SimulationHost& host, const Assignment& assignment);
  TraceWriter(const TraceWriter&) = delete;
  TraceWriter& operator=(const TraceWriter&) = delete;
  ~TraceWriter() override;

  [[nodiscard]] bool isOpen() const { return file_ >= 0; }
  void beginRun(std::uint64_t seed);
  void record(const TraceEvent& traced) override;
  void noteFault(const Fault& fault) override;
  /// Throws `Uncheckable` if the file could not be written.
  void finish();

 private:
  void beginLine(std::string_view event);
  void addText(std::string_view key, std::string_view text);
  void addPlace(const SourceLine& where);
  void endLine();
  void flush();

  SimulationHost& host_;
  std::string test_;
  std::string path_;
  int file_ = -1;
  int error_ = 0;
  std::string buffer_;
};

}  // namespace heddle::simulation
