// A worker on this machine.
#pragma once

#include <sys/types.h>

#include "explorer/coordinator/workers/connection.hpp"
#include "runtime/vocabulary/descriptor.hpp"

namespace heddle {

/// It and whatever it forks die with this object or with this process, even on SIGKILL.
class Process final : public Connection {
 public:
  enum class Streams {
    kCaught,    ///< Out of reach of the terminal and its signals.
    kTerminal,  ///< For a debugger, which is looked up in PATH.
  };

  /// Throws `std::system_error`.
  explicit Process(const TestBinary& binary, Streams streams = Streams::kCaught);
  ~Process() override;

  void send(const Request& request) override;
  std::optional<Reply> receive() override;
  std::string exitReason() override;
  void askToHandBack() override;
  /// Returns when it is dead.
  void kill() override;

  [[nodiscard]] pid_t id() const { return id_; }
  /// Makes a waiting worker exit, but keeps the socket for another that a debugger may start.
  void sendShutdown() const;
  /// Returns when it has ended by itself.
  void wait() const;

 private:
  Process(const TestBinary& binary, Streams streams, bool servesForks);
  /// The process of which each of the program's workers is a copy. It lasts as long as this one.
  static const Process& forkServerOf(const TestBinary& binary);

  pid_t id_ = 0;
  pid_t target_ = 0;  ///< For `kill`: the process, or its group if it has its own.
  Descriptor socket_;
  Descriptor lifeline_;
  Descriptor output_;
};

/// Slots on this machine: as many as the cores that this process may use, unless a number is given.
Launcher localLauncher(std::optional<unsigned> slots);

}  // namespace heddle
