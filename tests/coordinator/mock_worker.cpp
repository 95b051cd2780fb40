// A worker that searches a made-up tree, and misbehaves to order. Its program arguments are NAME=VALUE.
//
// A node of size n has children of sizes n-1 and n-2, and those under 2 are leaves. So the tree is lopsided,
// and has a Fibonacci number of leaves. They are its executions, and are numbered from the left.
// Most orders name a leaf: bug, fact, goal, assume, caveat, limit, refuse, die, die-once, hang and
// stall-once. A seed runs the leaf of that number, and a bound of K preemptions leaves a tree of size 8 * K,
// or of the size that `bounded` gives. The files probes and turns, if ordered, get a line for each probe and
// each turn of the state search: 1 if it may change files.
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <map>
#include <thread>
#include <utility>

#include "explorer/protocol/protocol.hpp"
#include "runtime/vocabulary/shared_files.hpp"

namespace {

using namespace heddle;
using Clock = std::chrono::steady_clock;

std::atomic<bool> handBack;

std::uint64_t leavesUnder(std::uint64_t size) {
  std::uint64_t smaller = 1;
  std::uint64_t leaves = 1;
  for (; size >= 2; --size) leaves += std::exchange(smaller, leaves);
  return leaves;
}

SourceLine at(std::uint64_t line) { return {"mock.cpp", "/", static_cast<std::uint32_t>(line)}; }

void appendLine(const std::string& path, std::uint64_t number) {
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT, 0666);
  dprintf(file, "%lu\n", number);
  close(file);
}

/// Of one digit each. A process waits for five seconds at most.
bool awaitLines(const char* path, std::uintmax_t count) {
  static const auto deadline = Clock::now() + std::chrono::seconds(5);
  std::error_code error;
  while ((std::filesystem::file_size(path, error) < 2 * count || error) && Clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return Clock::now() < deadline;
}

class Mock {
 public:
  Mock(int count, char** words) {
    for (const std::string& word : std::vector<std::string>(words + 1, words + count)) {
      orders_.emplace(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
    }
  }

  int serve(const Channel& channel) {
    if (has("pids")) appendLine(text("pids"), getpid());
    if (has("mute")) return std::fputs("cannot open shared object file\n", stderr) < 0 ? 1 : 127;
    std::signal(kHandBackSignal, [](int /*number*/) { handBack = true; });
    channel.send(reply::Greeting{static_cast<std::uint32_t>(number("protocol", kProtocolVersion))});
    while (const std::optional<Request> request = channel.receiveRequest()) {
      if (const auto* assignment = std::get_if<Assignment>(&*request)) {
        assignment_ = *assignment;
      } else {
        channel.send(std::visit([this](const auto& held) { return answer(held); }, *request));
      }
    }
    return 0;
  }

 private:
  struct Node {
    std::uint64_t size;
    std::uint64_t firstLeaf = 0;
  };

  bool has(const std::string& name) const { return orders_.contains(name); }
  const std::string& text(const std::string& name) const { return orders_.find(name)->second; }
  std::uint64_t number(const std::string& name, std::uint64_t otherwise) const {
    return has(name) ? std::stoull(text(name)) : otherwise;
  }
  bool names(const std::string& name, std::uint64_t leaf) const {
    for (auto [order, end] = orders_.equal_range(name); order != end; ++order) {
      if (std::stoull(order->second) == leaf) return true;
    }
    return false;
  }
  /// Leaves that are 1000 apart fail at the same line.
  static SourceLine lineOf(std::uint64_t leaf) { return at(leaf % 1000); }

  Node nodeAt(const Plan& plan) const {
    Node node{assignment_.test == "small" ? 5 : number("size", 10)};
    if (const auto bound = assignment_.settings.preemptions)
      node.size = number("bounded", std::min(node.size, 8UL * *bound));
    for (const Decision& decision : plan) {
      if (decision.variant == 1) node.firstLeaf += leavesUnder(node.size - 1);
      node.size -= 1 + decision.variant;
    }
    return node;
  }

  void misbehave(std::uint64_t leaf) const {
    if (has("turns")) awaitLines("turns", 1);
    if (has("pause")) std::this_thread::sleep_for(std::chrono::microseconds(number("pause", 0)));
    const auto firstTime = [](const char* mark) { return open(mark, O_CREAT | O_EXCL, 0666) >= 0; };
    if (names("die", leaf) || (names("die-once", leaf) && firstTime("died"))) std::raise(SIGKILL);
    if (!names("hang", leaf) && !(names("stall-once", leaf) && firstTime("stalled"))) return;
    appendLine("hanging", getpid());
    for (;;) pause();
  }

  void execute(std::uint64_t leaf, const request::Explore& request, reply::Progress& progress) const {
    misbehave(leaf);
    Tally& tally = progress.tally;
    ++(has("drop") ? tally.dropped : tally.executions);
    tally.blocked = tally.dropped;
    if (has("goal"))
      tally.goals.try_emplace("goal", Tally::Goal{at(7), "rare"}).first->second.met |= names("goal", leaf);
    if (names("assume", leaf)) tally.assumptions.insert("A counter was ignored.");
    if (names("caveat", leaf)) tally.caveats.insert("Addresses are not reused.");
    if (names("limit", leaf)) tally.limits.insert("An execution was too long.");
    if (names("fact", leaf) && !request.facts.contains("racy")) progress.facts.insert("racy");
    if (!assignment_.settings.graphsFile.empty()) appendLine(assignment_.settings.graphsFile, leaf);
    if (!names("bug", leaf)) return;
    for (const Finding& known : request.known) {
      if (known.where == lineOf(leaf)) return;
    }
    progress.findings.push_back(
        {ViolationKind::Assertion, lineOf(leaf), {{.stamp = static_cast<std::uint32_t>(leaf)}}});
  }

  /// Runs the leftmost leaf under the last plan, and leaves the siblings on the way there to be done.
  std::uint64_t descend(std::vector<Plan>& plans) const {
    Plan plan = std::move(plans.back());
    plans.pop_back();
    const Node node = nodeAt(plan);
    for (std::uint64_t size = node.size; size >= 2; --size) {
      plans.emplace_back(plan).push_back({.variant = 1});
      plan.emplace_back();
    }
    return node.firstLeaf;
  }

  /// As a search that keeps its progress to itself, and needs `resident` requests to one process.
  Reply holdOn(const request::Explore& request) const {
    static std::uint64_t requests = 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    const bool isOver = ++requests == number("resident", 0);
    return reply::Progress{.tally = {.executions = 1}, .rest = isOver ? Work{} : request.work};
  }

  /// The order `early` says how the state search's early turn ends.
  Reply answerEarly(const request::Explore& request) const {
    const std::string& ending = text("early");
    if (ending == "die") std::raise(SIGKILL);
    if (ending == "write") return reply::Failure{kWouldChangeFile};
    if (ending == "learn" && request.facts.empty()) return reply::Progress{.facts = {"racy"}};
    if (ending == "hang") {
      appendLine("hanging", getpid());
      for (;;) pause();
    }
    return reply::Progress{.tally = {.executions = 1}};
  }

  Reply answer(const request::Explore& request) const {
    if (assignment_.settings.reduction == Reduction::States) {
      if (has("turns")) appendLine("turns", request.mayChangeFiles);
      if (!request.mayChangeFiles && has("early")) return answerEarly(request);
      if (has("resident")) return holdOn(request);
      return reply::Progress{{.limits = {"The state search stopped, since this is a mock."}}};
    }
    handBack = false;
    const auto started = Clock::now();
    std::vector<Plan> plans;
    request.work.frontier.forEach([&](const Plan& plan) { plans.insert(plans.begin(), plan); });
    reply::Progress progress{{}, {{}, request.work.firstSeed, request.work.seeds}};
    Work& rest = progress.rest;
    for (std::uint64_t runs = 1; !plans.empty() || rest.seeds > 0; ++runs) {
      const std::uint64_t leaf = plans.empty() ? (--rest.seeds, rest.firstSeed++) : descend(plans);
      if (names("refuse", leaf)) return reply::Failure{"fork is not supported"};
      execute(leaf, request, progress);
      const bool late =
          request.seconds > 0 && Clock::now() - started > std::chrono::duration<double>(request.seconds);
      if (late || handBack || runs == request.executions) break;
      if (!progress.findings.empty() || !progress.facts.empty()) break;
    }
    for (; !plans.empty(); plans.pop_back()) rest.frontier.add(plans.back());
    return progress;
  }

  Reply answer(const request::Estimate& request) const {
    reply::Forecast forecast{0, {{at(3), 1}, {at(4), 9}}};
    request.work.frontier.forEach([&](const Plan& plan) {
      forecast.executions += static_cast<double>(leavesUnder(nodeAt(plan).size));
    });
    return forecast;
  }

  void hangIn(const std::string& phase) const {
    if (!has("stuck") || text("stuck") != phase) return;
    appendLine("hanging", getpid());
    for (;;) pause();
  }

  Reply answer(const request::Minimise& request) const {
    hangIn("script");
    if (request.seconds > 1) hangIn("proof");
    if (has("stuck")) std::this_thread::sleep_for(std::chrono::duration<double>(request.seconds));
    const Statement turn{kTurnVerb, {{"", request.finding.plan.at(0).stamp}}};
    return reply::Shrunk{{assignment_.test, assignment_.settings, request.facts, {}, {turn}},
                         request.seconds > 0};
  }

  /// Each statement names a leaf.
  Reply answer(const request::Replay& request) const {
    hangIn("story");
    reply::Replayed replayed{{}, {1}};
    if (has("earlier")) replayed.violations.push_back({ViolationKind::Invariant, "earlier", at(1)});
    for (const Statement& statement : request.script.statements) {
      const std::uint64_t leaf = statement.arguments.at(0).number.value_or(0);
      if (leaf >= leavesUnder(number("size", 10))) return reply::Failure{"no such thread", statement.line};
      if (!names("bug", leaf) || has("flaky")) continue;
      replayed.violations.push_back(
          {ViolationKind::Assertion, "it broke", lineOf(leaf), {}, {}, request.script});
    }
    return replayed;
  }

  Reply answer(const request::Probe& request) const {
    if (has("probes")) appendLine("probes", request.mayChangeFiles);
    if (has("probes") && !request.mayChangeFiles && !awaitLines("probes", 2))
      return reply::Failure{"no other probe came"};
    if (has("writes") && !request.mayChangeFiles) return reply::Failure{kWouldChangeFile};
    reply::Fingerprint fingerprint{has("random") ? static_cast<std::uint64_t>(getpid()) : 1};
    if (has("timed")) {
      Settings& settings = fingerprint.settings.emplace(assignment_.settings);
      settings.strategy = StrategyKind::Random;
      if (!settings.iterationsGiven) settings.iterations = 100;
    }
    return fingerprint;
  }

  Reply answer(const request::List& /*request*/) const {
    reply::Tests tests;
    for (auto [order, end] = orders_.equal_range("test"); order != end; ++order)
      tests.names.push_back(order->second);
    return tests.names.empty() ? reply::Tests{{"main"}} : tests;
  }

  static Reply answer(const Assignment& /*request*/) { return reply::Failure{"assigned twice"}; }

  std::multimap<std::string, std::string> orders_;
  Assignment assignment_;
};

}  // namespace

int main(int count, char** words) {
  const char* socket = std::getenv(kWorkerVariable);
  // explorer runs only a program that names the library.
  if (socket == nullptr) return std::puts("This stands in for a test that links libheddle.so.");
  return Mock(count, words).serve(Channel(std::stoi(socket)));
}
