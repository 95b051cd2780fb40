// Starts the test, for a worker or for a direct run.
#pragma once

#include <memory>

#include "explorer/engine/subject.hpp"

namespace heddle {

/// Runs the program up to its first decision. Call once. Throws `Uncheckable`.
std::unique_ptr<Subject> launch(const Assignment& assignment);

/// The binary was started without `explorer`.
[[noreturn]] void runDirectly();

}  // namespace heddle
