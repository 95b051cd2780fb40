#include "tests/oracle/comparison/engine.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <fcntl.h>
#include <algorithm>
#include <cstring>

#include "explorer/coordinator/workers/process.hpp"
#include "explorer/protocol/names.hpp"
#include "explorer/protocol/pruning_names.hpp"
#include "tests/oracle/brute_force/graph_line.hpp"

namespace oracle {
namespace {

namespace reply = heddle::reply;
namespace request = heddle::request;
using heddle::checked, heddle::Finding, heddle::Frontier, heddle::Reduction, heddle::Settings,
    heddle::ViolationKind;

constexpr rlim_t kWorkerCpuSeconds = 120;
/// A reduced search of a program this small that runs more has lost its way.
constexpr std::uint64_t kMaxReducedExecutions = 1000000;
/// A search of every interleaving that needs more is not waited for.
constexpr std::uint64_t kMaxInterleavings = 10000;
/// Nor is a state search that needs more, as one may with its prunings off.
constexpr std::uint64_t kMaxStates = 200000;
constexpr double kSecondsBetweenLooks = 1;

class Worker {
 public:
  Worker(const std::string& interpreter, const Program& program, const Settings& settings)
      : process_({interpreter, toArguments(program)}) {
    const rlimit limit{kWorkerCpuSeconds, kWorkerCpuSeconds};
    prlimit(process_.id(), RLIMIT_CPU, &limit, nullptr);
    receive<reply::Greeting>();
    process_.send(heddle::Assignment{"main", settings});
  }

  template <typename Answer>
  Answer ask(const heddle::Request& request) {
    process_.send(request);
    return receive<Answer>();
  }

 private:
  template <typename Answer>
  Answer receive() {
    std::optional<heddle::Reply> answer = process_.receive();
    if (!answer) throw Mismatch("the worker " + process_.exitReason());
    if (const auto* failure = std::get_if<reply::Failure>(&*answer)) {
      throw Mismatch("the worker failed: " + failure->message);
    }
    return std::get<Answer>(std::move(*answer));
  }

  heddle::Process process_;
};

/// False if the worker learnt new facts, which void all that it has explored.
bool exploreAll(Worker& worker, Search& search, std::uint64_t slice, std::uint64_t limit) {
  std::vector<Frontier> pending = {Frontier::whole()};
  while (!pending.empty()) {
    request::Explore request{.work = {std::move(pending.back())},
                             .facts = search.facts,
                             .seconds = kSecondsBetweenLooks,
                             .executions = slice != 0 ? slice : limit,
                             .known = search.findings};
    pending.pop_back();
    const auto progress = worker.ask<reply::Progress>(request);
    search.facts.insert(progress.facts.begin(), progress.facts.end());
    if (search.facts != request.facts) return false;
    search.tally.merge(progress.tally);
    if (search.tally.states > kMaxStates) throw Unsuitable();
    search.findings.insert(search.findings.end(), progress.findings.begin(), progress.findings.end());
    for (Frontier& hand : progress.rest.frontier.deal(slice != 0 ? 3 : 1)) {
      if (!hand.empty()) pending.push_back(std::move(hand));
    }
    if (search.tally.executions + search.tally.blocked >= limit) break;
  }
  return true;
}

}  // namespace

Fault faultOf(ViolationKind kind, const heddle::SourceLine& where) {
  const bool hasLine = kind == ViolationKind::Assertion || kind == ViolationKind::Invariant;
  return {std::string(name(kind)), hasLine ? where.line : 0};
}

Engine::Log::Log() : file_(checked(memfd_create("log", 0), "can't create a log")) {
  checked(fcntl(file_.get(), F_SETFL, O_APPEND), "can't append to a log");
}

std::string Engine::Log::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

std::string Engine::Log::take() {
  std::string bytes(checked(lseek(file_.get(), 0, SEEK_END), "can't measure a log"), '\0');
  checked(pread(file_.get(), bytes.data(), bytes.size(), 0), "can't read a log");
  checked(ftruncate(file_.get(), 0), "can't empty a log");
  return bytes;
}

Engine::Engine(std::string interpreter) : interpreter_(std::move(interpreter)) {
  setenv(kOutcomesVariable, std::to_string(outcomes_.descriptor()).c_str(), 1);
}

Search Engine::logGraphs(const Program& program, Settings settings, std::uint64_t slice) {
  settings.graphsFile = graphs_.path();
  return search(program, settings, slice);
}

Search Engine::search(const Program& program, const Settings& settings, std::uint64_t slice,
                      heddle::Facts given) {
  latestProgram_ = program;
  latestSettings_ = settings;
  Worker worker(interpreter_, program, settings);
  const bool reduced = settings.reduction != Reduction::None && !settings.preemptions;
  const std::uint64_t limit = reduced ? kMaxReducedExecutions : kMaxInterleavings;
  Search search{.facts = std::move(given)};
  do {
    search = {.facts = search.facts};
    graphs_.take();
    outcomes_.take();
  } while (!exploreAll(worker, search, slice, limit));

  if (search.tally.executions + search.tally.blocked >= limit) {
    if (!reduced) throw Unsuitable();
    throw Mismatch("the search does not end");
  }
  for (const auto& [name, uses] : search.tally.pruned) pruned_[name] += uses;
  if (settings.reduction == Reduction::States && !search.tally.limits.empty()) {
    search.handOver = *search.tally.limits.begin();
    search.tally.limits.clear();
  }
  for (const auto* doubts : {&search.tally.limits, &search.tally.assumptions}) {
    if (!doubts->empty()) throw Mismatch("the search was not complete: " + *doubts->begin());
  }
  for (const Finding& finding : search.findings)
    search.behaviour.faults.insert(faultOf(finding.kind, finding.where));
  const std::string outcomes = outcomes_.take();
  for (std::size_t at = 0; at < outcomes.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t history = 0;
    std::memcpy(&history, &outcomes[at], sizeof history);
    search.behaviour.outcomes.insert(history);
  }
  const std::string lines = graphs_.take();
  for (std::size_t start = 0, end = 0; (end = lines.find('\n', start)) != std::string::npos;
       start = end + 1) {
    search.graphs.push_back(canonicalGraph(lines.substr(start, end - start)));
  }
  std::sort(search.graphs.begin(), search.graphs.end());
  return search;
}

reply::Shrunk Engine::minimise(const Program& program, const Settings& settings, const Finding& finding,
                               const heddle::Facts& facts) {
  constexpr double kAmpleSeconds = 600;
  return Worker(interpreter_, program, settings)
      .ask<reply::Shrunk>(request::Minimise{finding, facts, kAmpleSeconds});
}

std::set<Fault> Engine::replay(const Program& program, const heddle::Script& script) {
  const auto replayed =
      Worker(interpreter_, program, script.settings).ask<reply::Replayed>(request::Replay{script});
  std::set<Fault> faults;
  for (const heddle::Violation& violation : replayed.violations)
    faults.insert(faultOf(violation.kind, violation.where));
  return faults;
}

std::string Engine::latestCommand() const {
  const Settings& used = latestSettings_;
  std::string command =
      fmt::format("explorer {} --workers 1 --model {} --reduction {} --switch-at {} --races {} --spurious {}",
                  interpreter_, name(used.model), name(used.reduction), name(used.switchAt), name(used.races),
                  used.spurious);
  if (used.threadOrder != heddle::ThreadOrder::Oldest)
    command += fmt::format(" --thread-order {}", name(used.threadOrder));
  if (used.preemptions) command += fmt::format(" --preemptions {}", *used.preemptions);
  if (used.disabled != 0) command += " --disable " + heddle::pruningNames(used.disabled);
  command += used.keepGoing ? " --keep-going --" : " --";
  for (const std::string& argument : toArguments(latestProgram_)) command += ' ' + argument;
  return command;
}

}  // namespace oracle
