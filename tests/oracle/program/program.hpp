#pragma once

#include <string>
#include <vector>

#include "tests/oracle/program/instruction.hpp"

namespace oracle {

using Body = std::vector<Instruction>;
/// Body 0 is the root's. A body spawns only later ones, and several threads may run the same.
using Program = std::vector<Body>;

/// The program in which each body at its end unlocks, joins and ends what it may have left open.
Program withEpilogues(Program program);

/// The interpreter's arguments: each body's bytes in hexadecimal.
std::vector<std::string> toArguments(const Program& program);

/// The program for people to read.
std::string listing(const Program& program);

}  // namespace oracle
