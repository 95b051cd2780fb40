#pragma once

#include <memory>

#include "explorer/engine/scene.hpp"
#include "explorer/engine/subject.hpp"

namespace heddle {

/// For a test whose first operation is an `Action::Simulate`, at which it must be waiting.
std::unique_ptr<Subject> makeSimulationSubject(const Assignment& assignment, Scene& scene);

}  // namespace heddle
