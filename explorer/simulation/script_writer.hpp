// Writes down a run as a script.
#pragma once

#include "explorer/protocol/protocol.hpp"
#include "explorer/simulation/statements.hpp"

namespace heddle::simulation {

class ScriptWriter : public Chooser {
 public:
  ScriptWriter(Chooser& inner, SimulationHost& host, std::uint64_t seed)
      : host_(host), inner_(inner), seed_(seed) {}

  /// Takes the step, which must be possible, and checks the rules.
  virtual void take(const Step& step) {
    if (writing_) {
      stepStatement_ = statements_.size();
      statements_.push_back(
          statements_.empty()
              ? openingStatement(host_.isTimed() ? SimulationMode::Timed : SimulationMode::Exhaustive, seed_)
              : statementOf(host_, step));
      speller_ = {};
    }
    host_.take(step);
    host_.checkRules();
  }

  std::uint64_t draw(const Draw& draw) override {
    const std::uint64_t value = inner_.draw(draw);
    if (!writing_) return value;
    speller_.note(draw);
    Statement statement = speller_.spell(host_, draw, value);
    if (!statement.verb.empty()) statements_.push_back(std::move(statement));
    return value;
  }

  [[nodiscard]] Script script(const Assignment& assignment) const {
    return {.test = assignment.test, .settings = assignment.settings, .statements = statements_};
  }

 protected:
  SimulationHost& host_;
  bool writing_ = true;
  std::vector<Statement> statements_;
  std::size_t stepStatement_ = 0;  ///< That of the present step. Its draws follow it.

 private:
  Chooser& inner_;
  std::uint64_t seed_;
  DrawSpeller speller_;
};

}  // namespace heddle::simulation
