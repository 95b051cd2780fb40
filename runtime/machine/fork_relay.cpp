#include "runtime/machine/fork_relay.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "runtime/vocabulary/worker.hpp"

namespace heddle {
namespace {

/// A relay's process id, with its worker socket attached.
struct Handover {
  pid_t relay = 0;
  iovec data{&relay, sizeof relay};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};

  cmsghdr& header() { return *reinterpret_cast<cmsghdr*>(control.data()); }
  int& socket() { return *reinterpret_cast<int*>(CMSG_DATA(&header())); }
};

[[noreturn]] void relay(int socket, int server) {
  Handover handover{getpid()};
  handover.header() = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  handover.socket() = socket;
  if (sendmsg(server, &handover.message, MSG_NOSIGNAL) < 0) _exit(1);
  close(socket);
  for (;;) pause();
}

}  // namespace

pid_t forkBound() {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);
  return 0;
}

std::optional<int> forkWorkers(int server) {
  // The kernel then reaps the workers.
  std::signal(SIGCHLD, SIG_IGN);
  for (;;) {
    Handover handover;
    if (recvmsg(server, &handover.message, MSG_CMSG_CLOEXEC) <= 0) return std::nullopt;
    if (forkBound() == 0) {
      if (setpgid(0, handover.relay) != 0) _exit(0);
      std::signal(SIGCHLD, SIG_DFL);
      return handover.socket();
    }
    close(handover.socket());
  }
}

void relayOrServeForks() {
  const char* serverText = std::getenv(kForkServerVariable);
  const char* socketText = std::getenv(kWorkerVariable);
  if (serverText == nullptr || socketText == nullptr) return;
  const int server = std::atoi(serverText);
  const int socket = std::atoi(socketText);
  if (server != socket) relay(socket, server);
  unsetenv(kForkServerVariable);
  const std::optional<int> own = forkWorkers(server);
  if (!own) _exit(0);
  dup2(*own, socket);
  close(*own);
}

}  // namespace heddle
