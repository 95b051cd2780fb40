#pragma once

#include <memory>

#include "explorer/worker/started_test.hpp"
#include "explorer/worker/symboliser.hpp"

namespace heddle {

/// For a test whose first operation is an `Action::Simulate`, at which it must be waiting.
std::unique_ptr<StartedTest> makeSimulatedTest(const Assignment& assignment, Symboliser& symboliser);

}  // namespace heddle
