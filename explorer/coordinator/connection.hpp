// A worker as the pool sees it, wherever it runs.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "explorer/protocol/protocol.hpp"

namespace heddle {

/// The test binary and what is passed to it.
struct Program {
  std::string path;
  std::vector<std::string> arguments;
};

/// One thread at a time sends, receives and asks for the fate. Any thread may call the other two.
class Connection {
 public:
  virtual ~Connection() = default;

  /// A failure shows in the next `receive`.
  virtual void send(const Request& request) = 0;
  /// Blocks. Empty once the worker has gone.
  virtual std::optional<Reply> receive() = 0;
  /// After `receive` gave nothing: how the worker ended, such as "was killed by SIGKILL".
  virtual std::string fate() = 0;

  virtual void askToHandBack() = 0;
  virtual void kill() = 0;
};

/// Where workers run. Each seat holds one at a time.
struct Site {
  unsigned seats = 1;
  /// Seat 1 can be started even if there is only one, for a second opinion on determinism.
  std::function<std::shared_ptr<Connection>(const Program& program, unsigned seat)> start;
};

}  // namespace heddle
