#include "runtime/frameworks/fork_server.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "runtime/machine/fork_relay.hpp"
#include "runtime/vocabulary/descriptor.hpp"
#include "runtime/vocabulary/worker.hpp"

namespace heddle {
namespace {

constexpr const char* kCannotRun = "can't start explorer";

std::string explorerPath() {
  Dl_info library{};
  dladdr(kCannotRun, &library);
  return std::filesystem::canonical(library.dli_fname).parent_path().parent_path() / "bin" / "explorer";
}

[[noreturn]] void becomeExplorer(std::vector<std::string> words, int server, int output, int json) {
  dup2(output, STDOUT_FILENO);
  fcntl(server, F_SETFD, 0);
  fcntl(json, F_SETFD, 0);
  unsetenv("OMPI_COMM_WORLD_SIZE");
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(pointers[0], pointers.data());
  dprintf(STDOUT_FILENO, "can't start %s: %s\n", pointers[0], std::strerror(errno));
  _exit(0);
}

/// Neither the test's handlers nor its mask belong in a process that runs none of its other tests.
void resetSignals() {
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

std::string contentsOf(const Descriptor& file) {
  std::string text(checked(lseek(file.get(), 0, SEEK_END), kCannotRun), '\0');
  text.resize(checked(pread(file.get(), text.data(), text.size(), 0), kCannotRun));
  return text;
}

}  // namespace

ExplorerRun runExplorer(const TestCase& test, const std::vector<std::string>& options,
                        const std::function<void(int socket)>& work) {
  const Descriptor output(checked(memfd_create("output", MFD_CLOEXEC), kCannotRun));
  const Descriptor json(checked(memfd_create("json", MFD_CLOEXEC), kCannotRun));
  std::vector<std::string> words = {explorerPath(), "run", std::filesystem::read_symlink("/proc/self/exe"),
                                    "--json=/proc/self/fd/" + std::to_string(json.get())};
  words.insert(words.end(), options.begin(), options.end());
  words.emplace_back("--");
  words.insert(words.end(), test.arguments.begin(), test.arguments.end());

  std::fflush(nullptr);
  const pid_t server = checked(forkBound(), kCannotRun);
  if (server == 0) {
    resetSignals();
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) _exit(0);
    setenv(work ? kForkServerVariable : kCallVariable, (work ? std::to_string(ends[1]) : test.name).c_str(),
           1);
    if (forkBound() == 0) becomeExplorer(words, ends[1], output.get(), json.get());
    close(ends[1]);
    if (const std::optional<int> socket = forkWorkers(ends[0])) work(*socket);
    wait(nullptr);
    _exit(0);
  }
  while (waitpid(server, nullptr, 0) < 0 && errno == EINTR) continue;
  return {contentsOf(output), contentsOf(json)};
}

}  // namespace heddle
