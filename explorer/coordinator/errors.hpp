#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace heddle {

/// Why something can't be checked. `what()` is a whole message for the user.
class CheckError : public std::runtime_error {
 public:
  explicit CheckError(const std::string& message, std::uint32_t scriptLine = 0)
      : std::runtime_error(message), scriptLine_(scriptLine) {}

  /// The line of a script that does not fit the program, or 0.
  [[nodiscard]] std::uint32_t scriptLine() const { return scriptLine_; }

 private:
  std::uint32_t scriptLine_;
};

/// A `Stop` came while a worker was being waited for.
struct Stopped {};

}  // namespace heddle
