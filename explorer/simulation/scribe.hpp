// Writes down a run as a script.
#pragma once

#include "explorer/simulation/relay.hpp"
#include "explorer/simulation/runner.hpp"
#include "explorer/simulation/statements.hpp"

namespace heddle::simulation {

class Scribe : public Relay {
 public:
  Scribe(Director& inner, Runner& runner, std::uint64_t seed) : Relay(inner), runner_(runner), seed_(seed) {}

  /// Takes the step, which must be possible, and checks the rules.
  virtual void take(const Step& step) {
    const World& world = runner_.world();
    if (writing_) {
      stepStatement_ = statements_.size();
      statements_.push_back(statements_.empty() ? openingStatement(world.options.mode, seed_)
                                                : statementOf(world, step));
      speller_ = {};
    }
    runner_.take(step);
    runner_.checkRules();
  }

  std::uint64_t draw(const Draw& draw) override {
    const std::uint64_t value = Relay::draw(draw);
    if (!writing_) return value;
    speller_.note(draw);
    Statement statement = speller_.spell(runner_.world(), draw, value);
    if (!statement.verb.empty()) statements_.push_back(std::move(statement));
    return value;
  }

  [[nodiscard]] Script script(const Assignment& assignment) const {
    return {.test = assignment.test, .settings = assignment.settings, .statements = statements_};
  }

 protected:
  Runner& runner_;
  bool writing_ = true;
  std::vector<Statement> statements_;
  std::size_t stepStatement_ = 0;  ///< That of the present step. Its draws follow it.

 private:
  std::uint64_t seed_;
  DrawSpeller speller_;
};

}  // namespace heddle::simulation
