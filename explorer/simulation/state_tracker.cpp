#include "explorer/simulation/state_tracker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace heddle::simulation {
namespace {

/// A rule returns as soon as it has seen enough, so the last nodes that it read are those that matter.
constexpr std::size_t kMaxNodesDescribed = 8;
constexpr std::size_t kMaxTestVariablesNamed = 32;
constexpr std::size_t kMaxTestVariablesShown = 6;

std::string diskField(const std::string& key) { return fmt::format("disk[\"{}\"]", key); }

}  // namespace

std::string listFields(const FieldValues& fields) {
  std::string text;
  for (const auto& [name, value] : fields)
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", name, value);
  return text;
}

std::vector<StateTracker::Change> StateTracker::takeChanges() {
  std::vector<Change> changes;
  const Step step = host_.currentStep();
  for (int node = 0; node < host_.nodes(); ++node) {
    if (step.isLocal() && node != step.node) continue;
    if (const std::optional<TypedObject> object = host_.objectOf(node))
      compare(node, symboliser_.symbols().fieldsOf(object->witness, object->address, *this), changes);
  }
  if (!step.isLocal() || host_.stepWroteHistory()) compare(kTest, historyFields(), changes);
  return changes;
}

std::vector<Field> StateTracker::historyFields() {
  std::vector<Field> fields;
  for (const auto& [variable, value] : host_.historyVariables()) {
    std::string& name = historyNames_[variable];
    if (name.empty()) {
      name = symboliser_.variable(variable, sizeof(void*), host_.stack()).name;
      name.resize(std::min(name.size(), name.rfind(".value_")));
    }
    fields.push_back(symboliser_.symbols().objectAt(value.witness, value.address, *this));
    fields.back().name = name;
  }
  return fields;
}

void StateTracker::compare(int node, std::vector<Field> fields, std::vector<Change>& changes) {
  std::vector<Field>& known = fields_[node];
  Change change{node};
  for (const Field& field : fields) {
    const auto before = std::ranges::find_if(known, [&](const Field& other) {
      return other.address == field.address && other.name == field.name;
    });
    if (before == known.end()) {
      initial_[std::string(host_.nameOf(node))].emplace_back(field.name, field.value);
    } else if (before->value != field.value) {
      change.fields.emplace_back(field.name, field.value);
    }
  }
  known = std::move(fields);
  if (!change.fields.empty()) changes.push_back(std::move(change));
}

FieldValues StateTracker::noteDiskWrite(const TraceEvent& write) {
  disks_[{write.node, write.detail}] = write.text;
  return {{diskField(write.detail), write.text}};
}

void StateTracker::noteRuleRead(const RuleRead& read) {
  if (std::exchange(rule_, read.rule) != read.rule) reads_.clear();
  auto reads = std::ranges::find(reads_, read.node, &Reads::node);
  if (reads == reads_.end()) reads = reads_.insert(reads, {read.node});
  if (read.key) reads->keys.emplace(*read.key);
  if (read.memory.size() > 0) reads->ranges.emplace(read.memory.begin, read.memory.end);
}

void StateTracker::forgetRuleReads() { reads_.clear(); }

std::vector<Note> StateTracker::describeRuleReads() {
  std::vector<Note> notes;
  for (const Reads& reads : std::exchange(reads_, {})) {
    const std::string values = listFields(valuesRead(reads));
    const bool isDown = reads.node != kTest && !host_.objectOf(reads.node);
    const std::string_view node = host_.nameOf(reads.node);
    if (!values.empty()) {
      notes.push_back({{},
                       reads.node == kTest ? "the rule read " + values
                                           : fmt::format("the rule read {} of {}{}", values, node,
                                                         isDown ? ", which is down" : "")});
    } else if (isDown) {
      notes.push_back({{}, fmt::format("the rule saw that {} is down", node)});
    }
  }
  if (notes.size() > kMaxNodesDescribed + 1) {
    const std::size_t earlier = notes.size() - kMaxNodesDescribed;
    notes.erase(notes.begin(), notes.begin() + static_cast<std::ptrdiff_t>(earlier - 1));
    notes.front().text = fmt::format("the rule read {} other nodes first", earlier);
  }
  return notes;
}

FieldValues StateTracker::valuesRead(const Reads& reads) {
  FieldValues values = reads.node == kTest ? testVariablesRead(reads) : FieldValues();
  for (const Field& field : fields_[reads.node]) {
    const auto overlaps = [&](const auto& range) {
      return range.first < field.address + field.size && field.address < range.second;
    };
    if (std::ranges::any_of(reads.ranges, overlaps)) values.emplace_back(field.name, field.value);
  }
  for (const std::string& key : reads.keys) {
    const auto written = disks_.find({reads.node, key});
    values.emplace_back(diskField(key), written == disks_.end() ? "unset" : written->second);
  }
  return values;
}

// Most of what a rule reads of the test is the way to the nodes: captures, handles and their containers.
FieldValues StateTracker::testVariablesRead(const Reads& reads) {
  FieldValues values;
  const Backtrace stack = host_.stack();
  std::size_t named = 0;
  for (const auto& [begin, end] : reads.ranges) {
    if (host_.isHistory(begin)) continue;
    if (++named > kMaxTestVariablesNamed || values.size() == kMaxTestVariablesShown) break;
    const Variable variable = symboliser_.variable(begin, end - begin, stack);
    const bool isScalar = variable.type != nullptr && variable.format != Variable::Format::Pointer &&
                          variable.format != Variable::Format::Record;
    if (!isScalar || variable.name.find_first_of(" #") != std::string::npos ||
        variable.name.ends_with(".index"))
      continue;
    values.emplace_back(variable.name, symboliser_.show(variable, pointerTo(begin), end - begin, stack));
  }
  return values;
}

bool StateTracker::isReadable(std::uintptr_t address, std::size_t size) const {
  return host_.isInLiveBlock({address, address + size});
}

std::string StateTracker::nameOfNode(int node) const {
  return node >= 0 && node < host_.nodes() ? std::string(host_.nameOf(node)) : "none";
}

}  // namespace heddle::simulation
