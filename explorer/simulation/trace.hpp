// A run's trace, as JSON Lines. docs/simulation.md gives the format.
#pragma once

#include "explorer/simulation/relay.hpp"
#include "explorer/simulation/runner.hpp"

namespace heddle::simulation {

class TraceWriter final : public Relay {
 public:
  /// Appends to the assignment's trace file, and does nothing if it names none.
  TraceWriter(Director& inner, Runner& runner, const Assignment& assignment, std::uint64_t seed);
  TraceWriter(const TraceWriter&) = delete;
  TraceWriter& operator=(const TraceWriter&) = delete;
  ~TraceWriter() override;

  [[nodiscard]] bool isOpen() const { return file_ >= 0; }
  void record(const Happening& happening) override;
  void noteFault(const Fault& fault) override;
  /// Throws `Uncheckable` if the file could not be written.
  void finish();

 private:
  void beginLine(std::string_view event);
  void addText(std::string_view key, std::string_view text);
  void addPlace(const SourceLine& where);
  void endLine();
  void flush();

  Runner& runner_;
  std::string path_;
  int file_ = -1;
  int error_ = 0;
  std::string buffer_;
};

}  // namespace heddle::simulation
