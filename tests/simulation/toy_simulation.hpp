// A simulation with no fibers: each node is a number, and so is each message.
#pragma once

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "runtime/vocabulary/simulation.hpp"

namespace heddle::simulation {

class Toy final : public Simulation {
 public:
  static constexpr int kStart = -1;

  int size = 0;
  FaultBudget faults;
  bool isFifo = false;
  /// Is given a node and a message, or `kStart`. It may change that node's value, and send.
  std::function<void(int, int)> handle;
  /// Reads nodes with `watch`.
  std::function<bool()> rule = [] { return true; };

  std::vector<int> values;
  int history = 0;
  std::uint64_t stepsRun = 0;

  int watch(int node) {
    watched_[node] = true;
    return values[node];
  }
  void remember(int digit) {
    history = history * 10 + digit;
    wroteHistory_ = true;
  }
  void send(int from, int to, int content) {
    const Draw fate{
        .kind = Draw::Kind::Fate, .node = from, .last = kDuplicated, .probability = 0.3, .to = to};
    const std::uint64_t answer = faults.drops + faults.duplicates > 0 ? chooser_->draw(fate) : 0;
    const int copies = answer == kDropped ? 0 : answer == kDuplicated ? 2 : 1;
    network_.insert(network_.end(), copies, {from, to, content, steps_});
  }

  [[nodiscard]] FaultBudget budget() const override { return faults; }
  [[nodiscard]] bool hasFifoLinks() const override { return isFifo; }

  void begin(SimulationMode /*mode*/, Chooser& chooser) override {
    chooser_ = &chooser;
    values.assign(size, 0);
    statuses_.assign(size, NodeStatus::Starting);
    watched_.assign(size, false);
    network_.clear();
    steps_ = resumes_ = failures_ = 0;
    history = 0;
    holds_ = true;
  }

  bool take(const Step& step) override {
    ++stepsRun;
    wroteHistory_ = false;
    if (resumes_ > 0) ++steps_;
    if (step.kind == StepKind::Resume) {
      ++resumes_;
    } else if (step.kind == StepKind::Crash) {
      statuses_[step.node] = NodeStatus::Crashed;
      values[step.node] = 0;
    } else if (step.kind == StepKind::Deliver) {
      return deliver(step);
    } else {
      statuses_[step.node] = NodeStatus::Running;
      handle(step.node, kStart);
    }
    return true;
  }

  void checkRules() override {
    const bool held = std::exchange(holds_, rule());
    failures_ += held && !holds_ ? 1 : 0;
  }

  void runUpTo(std::uint64_t steps) override {
    while (!hasEnded() && (steps_ < steps || resumes_ == 0)) {
      take(defaultStep());
      checkRules();
    }
  }

  [[nodiscard]] Ending ending() const override { return resumes_ < 2 ? Ending::GoesOn : Ending::Finished; }
  [[nodiscard]] std::uint64_t steps() const override { return steps_; }
  [[nodiscard]] std::size_t failures() const override { return failures_; }
  [[nodiscard]] Failure failure(std::size_t /*index*/) const override { return {ViolationKind::Invariant}; }
  [[nodiscard]] int nodes() const override { return size; }
  [[nodiscard]] std::string_view nameOf(int /*node*/) const override { return "node"; }
  [[nodiscard]] bool wasReadByRule(int node) const override { return watched_[node]; }

  NodeSnapshot snapshotOfNode(int node) override {
    return {Fingerprint().add(node).add(values[node]).add(static_cast<int>(statuses_[node])),
            statuses_[node]};
  }
  TestSnapshot snapshotOfTest() override { return {}; }
  Fingerprint fingerprintOfHistory() override { return Fingerprint().add(history); }
  [[nodiscard]] bool stepWroteHistory() const override { return wroteHistory_; }
  std::vector<MessageSnapshot> sentByLastStep() override {
    std::vector<MessageSnapshot> sent;
    for (const auto& [from, to, content, sentAt] : network_) {
      if (sentAt == steps_) sent.push_back({Fingerprint().add(from).add(to).add(content), from, to});
    }
    return sent;
  }

  [[nodiscard]] std::string describeUnrest() const override { return "never goes quiet"; }
  void refuse(const std::string& reason) const override { throw std::runtime_error(reason); }

 private:
  struct Packet {
    int from;
    int to;
    int content;
    std::uint64_t sentAt;
  };

  [[nodiscard]] Step defaultStep() const {
    if (resumes_ == 0) return {};
    const auto starting = std::ranges::find(statuses_, NodeStatus::Starting);
    if (starting != statuses_.end()) return {StepKind::Start, static_cast<int>(starting - statuses_.begin())};
    return network_.empty() ? Step() : Step{StepKind::Deliver, network_[0].to, network_[0].from};
  }

  bool deliver(const Step& step) {
    std::uint32_t place = 0;
    const auto packet = std::ranges::find_if(network_, [&](const Packet& candidate) {
      return candidate.from == step.from && candidate.to == step.node && place++ == step.index;
    });
    if (packet == network_.end()) return false;
    const int content = packet->content;
    network_.erase(packet);
    if (statuses_[step.node] == NodeStatus::Running) handle(step.node, content);
    return true;
  }

  Chooser* chooser_ = nullptr;
  std::vector<NodeStatus> statuses_;
  std::vector<bool> watched_;
  std::vector<Packet> network_;
  std::uint64_t steps_ = 0;
  std::uint64_t resumes_ = 0;
  std::size_t failures_ = 0;
  bool holds_ = true;
  bool wroteHistory_ = false;
};

}  // namespace heddle::simulation
