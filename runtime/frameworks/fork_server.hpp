// Runs `explorer` on this very process: a frozen copy of the caller is the fork server of its workers.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/frameworks/frameworks.hpp"

namespace heddle {

/// Names the call for which workers run the program again, where this process can't be copied.
inline constexpr const char* kCallVariable = "HEDDLE_CALL";

struct ExplorerRun {
  std::string output;
  std::string json;  ///< Empty if `explorer` did not get as far as that.
};

/// `work` is called in each worker with its socket, and must not return. If it is empty, each worker runs
/// `test` again up to the call. Throws `std::system_error`.
ExplorerRun runExplorer(const TestCase& test, const std::vector<std::string>& options,
                        const std::function<void(int socket)>& work);

}  // namespace heddle
