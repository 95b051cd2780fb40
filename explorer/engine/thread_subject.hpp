#pragma once

#include <memory>

#include "explorer/engine/scene.hpp"
#include "explorer/engine/subject.hpp"

namespace heddle {

/// For a test made of threads. The program must have been started.
std::unique_ptr<Subject> makeThreadSubject(const Assignment& assignment, Scene& scene);

}  // namespace heddle
