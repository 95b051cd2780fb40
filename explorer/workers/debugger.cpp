#include "explorer/workers/debugger.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include "explorer/workers/pool.hpp"
#include "explorer/workers/process.hpp"
#include "gdb_commands.hpp"

namespace heddle {

std::optional<reply::Replayed> replayInDebugger(const Program& program, const Script& script) {
  const std::string what = "can't hand gdb its commands";
  const Descriptor commands(checked(memfd_create("commands", 0), what));
  checked(write(commands.get(), kGdbCommands.data(), kGdbCommands.size()), what);
  Program gdb{"gdb", {"-quiet", "-x", fmt::format("/dev/fd/{}", commands.get()), "--args", program.path}};
  gdb.arguments.insert(gdb.arguments.end(), program.arguments.begin(), program.arguments.end());

  std::signal(SIGINT, SIG_IGN);  // Ctrl-C belongs to gdb.
  Process debugger(gdb, Process::Streams::kTerminal);
  std::optional<Reply> last;
  while (std::optional<Reply> received = debugger.receive()) {
    if (std::holds_alternative<reply::Greeting>(*received)) {
      debugger.send(Assignment{script.test, script.settings});
      debugger.send(request::Replay{script, true});
    } else {
      last = std::move(received);
    }
  }
  debugger.wait();
  if (!last) return std::nullopt;
  return Answer{0, std::move(last)}.take<reply::Replayed>();
}

}  // namespace heddle
