#include "tests/oracle/program/shrink.hpp"

namespace oracle {
namespace {

std::vector<Instruction> simplerThan(const Instruction& instruction) {
  std::vector<Instruction> simpler(4, instruction);
  simpler[0].guard = Guard::Always;
  simpler[1].style = Style::Ordinary;
  simpler[2].order = Order::Relaxed;
  simpler[3].failureOrder = Order::Relaxed;
  std::erase(simpler, instruction);
  return simpler;
}

std::vector<Program> neighboursOf(const Program& program) {
  std::vector<Program> removals;
  std::vector<Program> replacements;
  for (std::size_t body = 0; body < program.size(); ++body) {
    if (program[body].size() > 1) removals.emplace_back(program)[body].clear();
    for (std::size_t index = 0; index < program[body].size(); ++index) {
      Body& shorter = removals.emplace_back(program)[body];
      shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(index));
      for (const Instruction& simpler : simplerThan(program[body][index])) {
        replacements.emplace_back(program)[body][index] = simpler;
      }
    }
  }
  removals.insert(removals.end(), replacements.begin(), replacements.end());
  return removals;
}

}  // namespace

// It carries on from the place of its last success, and stops after a whole round without one.
Program shrink(Program program, const std::function<bool(const Program&)>& interesting) {
  std::vector<Program> neighbours = neighboursOf(program);
  for (std::size_t next = 0, failures = 0; failures < neighbours.size();) {
    next %= neighbours.size();
    if (interesting(neighbours[next])) {
      program = neighbours[next];
      neighbours = neighboursOf(program);
      failures = 0;
    } else {
      ++next;
      ++failures;
    }
  }
  return program;
}

}  // namespace oracle
