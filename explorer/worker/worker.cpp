// The test binary as a worker: answers the requests of `explorer`.
#include "runtime/vocabulary/worker.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "explorer/worker/launch.hpp"
#include "explorer/worker/output.hpp"

namespace heddle {
namespace {

std::optional<Channel> channel;
bool greeted = false;
/// Received while the program ran natively.
std::optional<Assignment> earlyAssignment;
bool leavesFilesAlone = false;
volatile std::sig_atomic_t handBack = 0;

class Worker {
 public:
  std::optional<Reply> operator()(const Assignment& assignment) {
    assignment_ = assignment;
    return std::nullopt;
  }

  std::optional<Reply> operator()(const request::List& request) {
    const bool goesOn = request.mayAwaitTest && !earlyAssignment;
    if (!goesOn) {
      assignment_ = {};
      test(Purpose::Listing).runOnce();
    } else if (!comesToMain()) {
      return reply::Tests{};
    }
    reply::Tests tests{declaredTests(), goesOn};
    if (tests.names.empty()) tests.names.emplace_back("main");
    return tests;
  }

  std::optional<Reply> operator()(const request::Probe& request) {
    leavesFilesAlone = !request.mayChangeFiles;
    if (request.otherSteps.empty()) return test().probe();
    test().compareSteps(request.otherSteps);
    return reply::Fingerprint{};
  }
  std::optional<Reply> operator()(const request::Estimate& request) { return test().estimate(request); }
  std::optional<Reply> operator()(const request::Minimise& request) { return test().minimise(request); }

  std::optional<Reply> operator()(const request::Explore& request) {
    leavesFilesAlone = !request.mayChangeFiles;
    reply::Progress progress = test().explore(request);
    handBack = 0;
    addKnowledgeOfProcess(progress.tally);
    return progress;
  }

  std::optional<Reply> operator()(const request::Replay& request) {
    captureOutput();
    test_ = launch(assignment_, Purpose::Search);
    reply::Replayed replayed = test_->replay(request);
    for (Violation& violation : replayed.violations) violation.output = capturedOutput();
    addNotices(replayed.tally);
    return replayed;
  }

 private:
  // What is refused here is to be the verdict of each test, and no failure to list them.
  [[nodiscard]] bool comesToMain() const {
    discardOutput();
    try {
      load(assignment_.settings, Purpose::Search);
    } catch (const Uncheckable&) {
      return false;
    }
    return awaitsTest();
  }

  StartedTest& test(Purpose purpose = Purpose::Search) {
    if (!test_) {
      discardOutput();
      test_ = launch(assignment_, purpose);
    }
    return *test_;
  }

  Assignment assignment_;
  std::unique_ptr<StartedTest> test_;
};

void greet() {
  if (!std::exchange(greeted, true)) channel->send(reply::Greeting{});
}

[[noreturn]] void serve() {
  struct sigaction action {};
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  action.sa_handler = [](int /*number*/) { handBack = 1; };
  sigaction(kHandBackSignal, &action, nullptr);
  greet();
  Worker worker;
  if (earlyAssignment) worker(*earlyAssignment);
  try {
    while (const std::optional<Request> request = channel->receiveRequest()) {
      if (const std::optional<Reply> reply = std::visit(worker, *request)) channel->send(*reply);
      leavesFilesAlone = false;
    }
  } catch (const Uncheckable& error) {
    channel->send(reply::Failure{error.what(), error.scriptLine()});
  }
  _exit(0);
}

void connect() {
  if (const char* socket = channel ? nullptr : std::getenv(kWorkerVariable)) {
    channel.emplace(std::atoi(socket));
    fcntl(std::atoi(socket), F_SETFD, FD_CLOEXEC);
    unsetenv(kWorkerVariable);
  }
}

}  // namespace

bool handBackWanted() { return handBack != 0; }

bool mayChangeFiles() { return !leavesFilesAlone; }

void reportFailure(const std::string& message) {
  connect();
  if (!channel) {
    std::fflush(nullptr);
    std::fprintf(stderr, "heddle: error: %s\n", message.c_str());
    _exit(exitCode(Verdict::Error));
  }
  greet();
  channel->send(reply::Failure{message});
  _exit(0);
}

bool isStartedByExplorer() { return channel || std::getenv(kWorkerVariable) != nullptr; }

std::optional<std::string> awaitAssignment() {
  connect();
  if (!channel) return std::nullopt;
  greet();
  const std::optional<Request> request = channel->receiveRequest();
  if (!request) _exit(0);
  discardOutput();
  return earlyAssignment.emplace(std::get<Assignment>(*request)).test;
}

void connectTo(int socket) {
  channel.emplace(socket);
  greeted = false;
  earlyAssignment.reset();
}

void serveConnected() { serve(); }

void hostMain() {
  connect();
  channel ? serve() : runDirectly();
}

}  // namespace heddle
