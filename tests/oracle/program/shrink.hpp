#pragma once

#include <functional>

#include "tests/oracle/program/program.hpp"

namespace oracle {

/// Removes and simplifies instructions for as long as the program stays `interesting`.
Program shrink(Program program, const std::function<bool(const Program&)>& interesting);

}  // namespace oracle
