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
struct TestBinary {
  std::string path;
  std::vector<std::string> arguments;
};

/// One thread at a time sends, receives and asks why it ended. Any thread may call the other two.
class Connection {
 public:
  virtual ~Connection() = default;

  /// A failure shows in the next `receive`.
  virtual void send(const Request& request) = 0;
  /// Blocks. Empty once the worker has gone.
  virtual std::optional<Reply> receive() = 0;
  /// After `receive` gave nothing: how the worker ended, such as "was killed by SIGKILL".
  virtual std::string exitReason() = 0;

  virtual void askToHandBack() = 0;
  virtual void kill() = 0;
};

/// Starts workers. A slot is a place where one of them computes at a time.
struct Launcher {
  unsigned slots = 1;
  /// Slot 1 can be started even if there is only one, for a second opinion on determinism.
  std::function<std::shared_ptr<Connection>(const TestBinary& binary, unsigned slot)> start;
  bool isLocal = true;  ///< All slots are cores of one machine.
};

}  // namespace heddle
