#include "explorer/coordinator/workers/debugger.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include "explorer/coordinator/workers/process.hpp"
#include "gdb_commands.hpp"

namespace heddle {

void replayInDebugger(const TestBinary& binary, Script script) {
  script.settings.traceFile.clear();
  const std::string what = "can't hand gdb its commands";
  const Descriptor commands(checked(memfd_create("commands", 0), what));
  checked(write(commands.get(), kGdbCommands.data(), kGdbCommands.size()), what);
  TestBinary gdb{"gdb", {"-quiet", "-x", fmt::format("/dev/fd/{}", commands.get()), "--args", binary.path}};
  gdb.arguments.insert(gdb.arguments.end(), binary.arguments.begin(), binary.arguments.end());

  std::signal(SIGINT, SIG_IGN);  // Ctrl-C belongs to gdb.
  Process debugger(gdb, Process::Streams::kTerminal);
  while (const std::optional<Reply> received = debugger.receive()) {
    if (std::holds_alternative<reply::Greeting>(*received)) {
      debugger.send(Assignment{script.test, script.settings});
      debugger.send(request::Replay{script, true});
    } else if (std::holds_alternative<reply::Replayed>(*received)) {
      debugger.sendShutdown();
    }
  }
  debugger.wait();
}

}  // namespace heddle
