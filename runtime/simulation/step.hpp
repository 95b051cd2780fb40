// The names that the simulated world shares with the test and with its host.
#pragma once

#include <heddle/sim/abi.hpp>

#include "runtime/host/simulation.hpp"
#include "runtime/machine/faults.hpp"

namespace heddle::simulation {

using sim::Id;
using sim::Mode;
using sim::Span;
using sim::detail::Object;
using sim::detail::Type;

/// The test waits at an `Action::Simulate` with one of these as its operand.
enum class Wait : std::uint8_t { ForHost, ForStep, ForRules };

}  // namespace heddle::simulation
