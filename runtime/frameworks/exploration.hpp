// Hands the result of a call to <heddle/explore.hpp>.
#pragma once

#include "runtime/frameworks/fork_server.hpp"
#include "runtime/include/heddle/abi.h"

namespace heddle {

void deliverRun(const ExplorerRun& run, const heddle_call& call);
void deliverError(const std::string& message, const heddle_call& call);

}  // namespace heddle
