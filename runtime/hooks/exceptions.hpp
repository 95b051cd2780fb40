#pragma once

namespace heddle {

/// Makes the test's `std::terminate` a violation, if it has a C++ library.
void catchTermination();

}  // namespace heddle
