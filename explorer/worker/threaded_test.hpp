#pragma once

#include <memory>

#include "explorer/worker/started_test.hpp"
#include "explorer/worker/symboliser.hpp"

namespace heddle {

/// For a test made of threads. The program must have been started.
std::unique_ptr<StartedTest> makeThreadedTest(const Assignment& assignment, Symboliser& symboliser);

}  // namespace heddle
