#include "explorer/coordinator/workers/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cstring>
#include <map>
#include <mutex>

namespace heddle {
namespace {

// The same in every worker, so that their environments, and with them their stack addresses, are the same.
constexpr int kSocketNumber = 200;
constexpr int kLifelineNumber = 201;
constexpr int kServerNumber = 202;
constexpr std::size_t kOutputKept = 4096;
constexpr const char* kCannotStart = "can't start a worker";

/// A copy that none of the worker's fixed numbers can overwrite while they are being set up.
Descriptor outOfTheWay(const Descriptor& descriptor) {
  return Descriptor(checked(fcntl(descriptor.get(), F_DUPFD_CLOEXEC, kServerNumber + 1), kCannotStart));
}

/// Catches what is printed before the worker redirects its streams, such as the dynamic linker's complaint.
Descriptor boundedOutput() {
  Descriptor output(checked(memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING), kCannotStart));
  checked(ftruncate(output.get(), kOutputKept), kCannotStart);
  checked(fcntl(output.get(), F_ADD_SEALS, F_SEAL_GROW), kCannotStart);
  return output;
}

/// The workers inherit it. Docker's default profile forbids it.
bool stopRandomisingAddresses() { return personality(ADDR_NO_RANDOMIZE) >= 0; }

std::vector<std::string> workerEnvironment(std::optional<int> forkServer) {
  const std::string socketPrefix = fmt::format("{}=", kWorkerVariable);
  std::vector<std::string> entries = {socketPrefix + std::to_string(kSocketNumber), "LD_BIND_NOW=1"};
  if (forkServer) entries.push_back(fmt::format("{}={}", kForkServerVariable, *forkServer));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(socketPrefix)) entries.emplace_back(*entry);
  }
  return entries;
}

std::vector<char*> nullTerminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

class Spawner {
 public:
  Spawner() {
    posix_spawn_file_actions_init(&actions_);
    posix_spawnattr_init(&attributes_);
  }
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner() {
    posix_spawn_file_actions_destroy(&actions_);
    posix_spawnattr_destroy(&attributes_);
  }

  void pass(const Descriptor& descriptor, int number) {
    posix_spawn_file_actions_adddup2(&actions_, descriptor.get(), number);
  }

  void catchStreams(const Descriptor& output) {
    pass(output, STDOUT_FILENO);
    pass(output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions_, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    flags_ |= POSIX_SPAWN_SETPGROUP;
  }

  pid_t spawn(const TestBinary& binary, bool searchPath, std::optional<int> forkServer) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes_, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes_, &signals);
    posix_spawnattr_setflags(&attributes_, flags_);

    std::vector<std::string> words = {binary.path};
    words.insert(words.end(), binary.arguments.begin(), binary.arguments.end());
    std::vector<std::string> environment = workerEnvironment(forkServer);
    pid_t id = 0;
    const int error = (searchPath ? posix_spawnp : posix_spawn)(&id, binary.path.c_str(), &actions_,
                                                                &attributes_, nullTerminated(words).data(),
                                                                nullTerminated(environment).data());
    if (error != 0) throw std::system_error(error, std::generic_category(), "can't start " + binary.path);
    return id;
  }

 private:
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  short flags_ = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
};

/// Leaves the process unreaped, so that its id can't pass to another while signals may still be sent to it.
siginfo_t awaitEnd(pid_t id) {
  siginfo_t end{};
  waitid(P_PID, id, &end, WEXITED | WNOWAIT);
  return end;
}

}  // namespace

const Process& Process::forkServerOf(const TestBinary& binary) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::vector<std::string>>, std::unique_ptr<Process>> servers;
  const std::lock_guard lock(mutex);
  std::unique_ptr<Process>& server = servers[{binary.path, binary.arguments}];
  if (!server) server.reset(new Process(binary, Streams::kCaught, true));
  return *server;
}

Process::Process(const TestBinary& binary, Streams streams) : Process(binary, streams, false) {}

Process::Process(const TestBinary& binary, Streams streams, bool servesForks) : output_(boundedOutput()) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), kCannotStart);
  socket_ = Descriptor(ends[0]);
  const Descriptor workersSocket = outOfTheWay(Descriptor(ends[1]));
  checked(pipe2(ends.data(), O_CLOEXEC), kCannotStart);
  lifeline_ = Descriptor(ends[1]);
  const Descriptor workersLifeline = outOfTheWay(Descriptor(ends[0]));

  Spawner spawner;
  if (streams == Streams::kCaught) spawner.catchStreams(output_);
  spawner.pass(workersSocket, kSocketNumber);
  spawner.pass(workersLifeline, kLifelineNumber);
  // Copies of one process have the same addresses too. Under heddle::explore, workers are such copies
  // already.
  const bool isRelay = !stopRandomisingAddresses() && !servesForks && streams == Streams::kCaught &&
                       std::getenv(kForkServerVariable) == nullptr;
  const Descriptor server = isRelay ? outOfTheWay(forkServerOf(binary).socket_) : Descriptor();
  std::optional<int> forkServer;
  if (servesForks) forkServer = kSocketNumber;
  if (isRelay) spawner.pass(server, forkServer.emplace(kServerNumber));
  id_ = spawner.spawn(binary, streams == Streams::kTerminal, forkServer);
  target_ = streams == Streams::kCaught ? -id_ : id_;

  // When a pipe's last writer closes, the kernel signals the owner of a reader in O_ASYNC mode (fcntl(2)).
  // Unlike PR_SET_PDEATHSIG, that needs no help from the child and covers its whole group.
  fcntl(workersLifeline.get(), F_SETOWN, target_);
  fcntl(workersLifeline.get(), F_SETSIG, SIGKILL);
  fcntl(workersLifeline.get(), F_SETFL, O_ASYNC);
}

Process::~Process() {
  kill();
  waitpid(id_, nullptr, 0);
}

void Process::send(const Request& request) { Channel(socket_.get()).send(request); }

std::optional<Reply> Process::receive() { return Channel(socket_.get()).receiveReply(); }

std::string Process::exitReason() {
  kill();
  const siginfo_t end = awaitEnd(id_);
  const char* signalName = sigabbrev_np(end.si_status);
  std::string text = end.si_code == CLD_EXITED ? fmt::format("exited with status {}", end.si_status)
                     : signalName != nullptr   ? fmt::format("was killed by SIG{}", signalName)
                                               : fmt::format("was killed by signal {}", end.si_status);
  std::array<char, kOutputKept + 1> output{};
  if (pread(output_.get(), output.data(), kOutputKept, 0) > 0 && output[0] != '\0') {
    text += fmt::format(" after printing:\n{}", output.data());
  }
  return text;
}

void Process::askToHandBack() { ::kill(target_, kHandBackSignal); }

void Process::kill() {
  ::kill(target_, SIGKILL);
  shutdown(socket_.get(), SHUT_RDWR);
  wait();
}

// A message of no bytes is no request, and a worker takes it as it takes the socket's end.
void Process::sendShutdown() const {
  const std::uint32_t length = 0;
  ::send(socket_.get(), &length, sizeof length, MSG_NOSIGNAL);
}

void Process::wait() const { awaitEnd(id_); }

Launcher localLauncher(std::optional<unsigned> slots) {
  // Each worker takes three descriptors, and the usual soft limit is 1024.
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = std::max(descriptors.rlim_cur, std::min<rlim_t>(descriptors.rlim_max, 4096));
  setrlimit(RLIMIT_NOFILE, &descriptors);
  // If a parent left it ignored, the kernel would discard the workers' exit statuses.
  std::signal(SIGCHLD, SIG_DFL);

  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return {slots.value_or(std::max(1, CPU_COUNT(&cores))),
          [](const TestBinary& binary, unsigned /*slot*/) { return std::make_shared<Process>(binary); }};
}

}  // namespace heddle
