// Follows the nodes' fields and the history variables through a run, and what the rules read of them.
#pragma once

#include "explorer/worker/symboliser.hpp"
#include "runtime/host/simulation.hpp"

namespace heddle::simulation {

/// "term = 1, role = Role::Leader".
std::string listFields(const FieldValues& fields);

class StateTracker final : private ObjectSource {
 public:
  struct Change {
    int node = kTest;  ///< The test has the history variables.
    FieldValues fields;
  };

  StateTracker(SimulationHost& host, Symboliser& symboliser) : host_(host), symboliser_(symboliser) {}

  /// Since the last call. A node that restarts is compared with what it was before its crash.
  std::vector<Change> takeChanges();
  [[nodiscard]] const std::map<std::string, FieldValues>& initialFields() const { return initial_; }

  /// Returns the value as a field of its node.
  FieldValues noteDiskWrite(const TraceEvent& write);
  void noteRuleRead(const RuleRead& read);
  /// What the last rule has read, in a sentence for each node. Call `takeChanges` first.
  std::vector<Note> describeRuleReads();
  void forgetRuleReads();

 private:
  struct Reads {
    int node = kTest;
    std::set<std::pair<std::uintptr_t, std::uintptr_t>> ranges;
    std::set<std::string> keys;
  };

  [[nodiscard]] bool isReadable(std::uintptr_t address, std::size_t size) const override;
  [[nodiscard]] std::string nameOfNode(int node) const override;

  std::vector<Field> historyFields();
  void compare(int node, std::vector<Field> fields, std::vector<Change>& changes);
  FieldValues valuesRead(const Reads& reads);
  FieldValues testVariablesRead(const Reads& reads);

  SimulationHost& host_;
  Symboliser& symboliser_;
  std::map<int, std::vector<Field>> fields_;
  std::map<std::string, FieldValues> initial_;
  std::map<std::uintptr_t, std::string> historyNames_;
  std::map<std::pair<int, std::string>, std::string> disks_;
  const void* rule_ = nullptr;
  std::vector<Reads> reads_;  ///< In order of each node's first.
};

}  // namespace heddle::simulation
