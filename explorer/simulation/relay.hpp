#pragma once

#include "runtime/simulation/step.hpp"

namespace heddle::simulation {

/// The base of a director that looks on, and leaves the decisions to another.
class Relay : public Director {
 public:
  explicit Relay(Director& inner) : inner_(inner) {}

  std::uint64_t draw(const Draw& draw) override { return inner_.draw(draw); }
  void record(const Happening& happening) override { inner_.record(happening); }
  void noteFault(const Fault& fault) override { inner_.noteFault(fault); }

 private:
  Director& inner_;
};

}  // namespace heddle::simulation
