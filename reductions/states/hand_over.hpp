#pragma once

#include <string>

namespace heddle::states {

/// Thrown when the state search can't give the verdict. It completes "The state search stopped, since ...".
struct HandOver {
  std::string reason;
};

}  // namespace heddle::states
