// Where a worker sends what the test prints.
#pragma once

#include <string>

namespace heddle {

void discardOutput();
/// Collects the standard output and error, unbuffered and in order.
void captureOutput();
/// The end of it, if it is long.
std::string capturedOutput();

/// Discards output for a while.
class MutedOutput {
 public:
  MutedOutput();
  MutedOutput(const MutedOutput&) = delete;
  MutedOutput& operator=(const MutedOutput&) = delete;
  ~MutedOutput();

 private:
  int saved_;
};

}  // namespace heddle
