#include "explorer/worker/helpers.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "explorer/worker/launch.hpp"
#include "runtime/vocabulary/worker.hpp"

namespace heddle {

void Helpers::hire(const std::function<void(Results&)>& job) {
  std::array<int, 2> ends{-1, -1};
  const bool isConnected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  const int process = isConnected ? forkWithTest() : -1;
  if (process == 0) help(theirs.get(), job);
  isRefused_ = process < 0;
  if (!isRefused_) helpers_.push_back({process, std::move(ours)});
}

void Helpers::help(int socket, const std::function<void(Results&)>& job) noexcept {
  // If the runtime gives up, that is for the worker to hear, not for `explorer`.
  connectTo(socket);
  const request::Explore untimed{.facts = request_.facts, .known = request_.known};
  Results results(execution_, untimed, results_.keepsGoing());
  results.progress.tally.caveats = results_.progress.tally.caveats;
  job(results);
  reply::Progress progress = results.answer({});
  addKnowledgeOfProcess(progress.tally);
  Channel(socket).send(progress);
  _exit(0);
}

void Helpers::collect(bool waitsForAll) {
  for (auto helper = helpers_.begin(); helper != helpers_.end();) {
    if (pollfd wanted{helper->socket.get(), POLLIN}; !waitsForAll && poll(&wanted, 1, 0) <= 0) {
      ++helper;
      continue;
    }
    const std::optional<Reply> reply = Channel(helper->socket.get()).receiveReply();
    const auto* progress = reply ? std::get_if<reply::Progress>(&*reply) : nullptr;
    if (progress == nullptr) throw Lost{};
    results_.progress.tally.merge(progress->tally);
    results_.progress.facts.insert(progress->facts.begin(), progress->facts.end());
    unreaped_.push_back(helper->process);
    helper = helpers_.erase(helper);
  }
  std::erase_if(unreaped_, [](int process) { return waitpid(process, nullptr, WNOHANG) != 0; });
}

void Helpers::dismiss() {
  for (const Helper& helper : std::exchange(helpers_, {})) {
    kill(helper.process, SIGKILL);
    unreaped_.push_back(helper.process);
  }
  for (const int process : std::exchange(unreaped_, {})) waitpid(process, nullptr, 0);
}

}  // namespace heddle
