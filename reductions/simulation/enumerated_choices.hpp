// The draws of an exhaustive run.
#pragma once

#include <algorithm>

#include "runtime/vocabulary/simulation.hpp"

namespace heddle::simulation {

/// Gives a step the answers that it is told to, and after them the first of each draw.
class EnumeratedChoices final : public Chooser {
 public:
  /// `left` bounds the faults that `next` proposes.
  void expect(const std::vector<std::uint64_t>& answers, const FaultBudget& left = {}) {
    given_ = answers;
    successors_.clear();
    left_ = left;
    drops_ = duplicates_ = 0;
  }

  std::uint64_t draw(const Draw& draw) override {
    if (successors_.size() == given_.size()) given_.push_back(0);
    const std::uint64_t answer = std::min(given_[successors_.size()], draw.last);
    std::uint64_t successor = answer + 1;
    if (draw.kind == Draw::Kind::Fate) {
      if (successor == kDropped && drops_ >= left_.drops) ++successor;
      if (successor == kDuplicated && duplicates_ >= left_.duplicates) ++successor;
      drops_ += answer == kDropped ? 1 : 0;
      duplicates_ += answer == kDuplicated ? 1 : 0;
    }
    successors_.push_back(successor > draw.last ? 0 : successor);
    return answer;
  }

  [[nodiscard]] const std::vector<std::uint64_t>& given() const { return given_; }
  [[nodiscard]] std::size_t draws() const { return successors_.size(); }
  [[nodiscard]] int drops() const { return drops_; }
  [[nodiscard]] int duplicates() const { return duplicates_; }

  /// The beginning of the next way to answer the same step; empty if there is none.
  [[nodiscard]] std::vector<std::uint64_t> next() const {
    std::vector<std::uint64_t> answers = given_;
    answers.resize(successors_.size());
    while (!answers.empty() && successors_[answers.size() - 1] == 0) answers.pop_back();
    if (!answers.empty()) answers.back() = successors_[answers.size() - 1];
    return answers;
  }

 private:
  std::vector<std::uint64_t> given_;
  std::vector<std::uint64_t> successors_;  ///< For each draw so far; 0 if its answer is the last.
  FaultBudget left_;
  int drops_ = 0;
  int duplicates_ = 0;
};

}  // namespace heddle::simulation
