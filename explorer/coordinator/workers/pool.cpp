#include "explorer/coordinator/workers/pool.hpp"

#include <fmt/core.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <map>
#include <utility>

#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/workers/timed_queue.hpp"

namespace heddle {
inline namespace pool {

constexpr double kGreetingSeconds = 20;
constexpr double kLongestWait = 0.05;

struct Worker {
  std::shared_ptr<Connection> connection;
  Assignment assignment;
  double started = now();
  std::atomic<bool> greeted = false;
  bool knowsAssignment = false;
  bool awaitsTest = false;
};

/// The worker that had the latest request comes last.
using Slot = std::vector<std::shared_ptr<Worker>>;

struct Completion {
  std::shared_ptr<Worker> worker;
  Response response;
};

std::optional<Reply> replyOf(Worker& worker, const Request& request) {
  if (!worker.greeted) {
    std::optional<Reply> first = worker.connection->receive();
    const auto* greeting = first ? std::get_if<reply::Greeting>(&*first) : nullptr;
    if (greeting == nullptr) return first;
    if (greeting->version != kProtocolVersion) {
      return reply::Failure{
          fmt::format("the test's libheddle.so speaks protocol {}, and this explorer speaks "
                      "{}; use the explorer of the Heddle that built the test",
                      greeting->version, kProtocolVersion)};
    }
    worker.greeted = true;
  }
  if (!std::exchange(worker.knowsAssignment, true)) worker.connection->send(worker.assignment);
  worker.connection->send(request);
  return worker.connection->receive();
}

struct Exchange {
  std::shared_ptr<Worker> worker;  ///< Null after the last.
  Request request;
};

}  // namespace pool

void Response::reject() const {
  if (const auto* failure = std::get_if<reply::Failure>(&reply.value())) {
    throw CheckError(failure->message, failure->scriptLine);
  }
  throw CheckError("a worker's reply does not fit the request");
}

void Response::reportSecondDeath() const {
  throw CheckError("two workers in turn died at the same task; the second " + exitReason);
}

struct Pool::Parts {
  TestBinary binary;
  Launcher launcher;
  Assignment assignment;
  std::vector<Slot> slots{std::max(launcher.slots, 2U)};
  TimedQueue<Completion> completions;
  // Each slot has one task, which blocks while its worker computes, and so needs a thread of its own. With a
  // task for each exchange, TBB's threads would spin between them.
  std::map<unsigned, tbb::concurrent_bounded_queue<Exchange>> exchanges;
  tbb::global_control threads{tbb::global_control::max_allowed_parallelism, slots.size() + 1};
  tbb::task_arena arena{static_cast<int>(slots.size()), 0};
  tbb::task_group carriers;

  // It gives the worker up with the response, so that every worker is reaped before the pool is gone.
  void carry(unsigned slot, tbb::concurrent_bounded_queue<Exchange>& queue) {
    for (Exchange next; queue.pop(next), next.worker;) {
      Response response{slot, replyOf(*next.worker, next.request)};
      if (!response.reply) response.exitReason = next.worker->connection->exitReason();
      completions.push({std::move(next.worker), std::move(response)});
    }
  }
};

Pool::Pool(TestBinary binary, Launcher launcher)
    : parts_(new Parts{std::move(binary), std::move(launcher)}) {}

Pool::~Pool() {
  assign({});
  for (auto& [slot, queue] : parts_->exchanges) queue.emplace();
  parts_->carriers.wait();
}

const TestBinary& Pool::binary() const { return parts_->binary; }

unsigned Pool::slots() const { return parts_->launcher.slots; }

bool Pool::isLocal() const { return parts_->launcher.isLocal; }

void Pool::assign(Assignment assignment) {
  for (unsigned slot = 0; slot < parts_->slots.size(); ++slot) {
    const Slot& workers = parts_->slots[slot];
    if (!workers.empty() && std::exchange(workers.back()->awaitsTest, false) && !assignment.test.empty() &&
        workers.back()->assignment.settings == assignment.settings) {
      workers.back()->assignment = assignment;
      workers.back()->knowsAssignment = false;
      continue;
    }
    while (!workers.empty()) terminate(slot);
  }
  parts_->assignment = std::move(assignment);
}

void Pool::terminate(unsigned slot) {
  Slot& workers = parts_->slots[slot];
  if (workers.empty()) return;
  workers.back()->connection->kill();
  workers.pop_back();
}

void Pool::terminate(const Settings& settings) {
  for (Slot& workers : parts_->slots) {
    std::erase_if(workers, [&](const std::shared_ptr<Worker>& worker) {
      return worker->assignment.settings == settings && (worker->connection->kill(), true);
    });
  }
}

void Pool::submit(unsigned slot, Request request, const Settings& settings) {
  Slot& workers = parts_->slots[slot];
  const auto fits = [&](const std::shared_ptr<Worker>& one) { return one->assignment.settings == settings; };
  if (const auto found = std::ranges::find_if(workers, fits); found != workers.end()) {
    std::swap(*found, workers.back());
  } else {
    workers.emplace_back(
        new Worker{parts_->launcher.start(parts_->binary, slot), {parts_->assignment.test, settings}});
  }
  const auto [entry, isNew] = parts_->exchanges.try_emplace(slot);
  entry->second.push({workers.back(), std::move(request)});
  if (!isNew) return;
  parts_->arena.enqueue(
      parts_->carriers.defer([this, slot, &queue = entry->second] { parts_->carry(slot, queue); }));
}

void Pool::askToHandBack(unsigned slot) {
  const Slot& workers = parts_->slots[slot];
  if (!workers.empty() && workers.back()->greeted) workers.back()->connection->askToHandBack();
}

std::optional<Response> Pool::next(double seconds) {
  if (std::optional<Completion> completion = parts_->completions.pop(std::min(seconds, kLongestWait))) {
    auto& [worker, response] = *completion;
    const Slot& workers = parts_->slots[response.slot];
    if (workers.empty() || worker != workers.back()) return std::nullopt;
    if (!response.reply) terminate(response.slot);
    if (const auto* tests = response.reply ? std::get_if<reply::Tests>(&*response.reply) : nullptr)
      worker->awaitsTest = tests->awaitsTest;
    return std::move(response);
  }
  for (const Slot& workers : parts_->slots) {
    if (!workers.empty() && !workers.back()->greeted && now() - workers.back()->started > kGreetingSeconds) {
      throw CheckError(
          fmt::format("{} did not answer in {} s. Either it is not instrumented, or it is stuck "
                      "before main.",
                      parts_->binary.path, kGreetingSeconds));
    }
  }
  return std::nullopt;
}

std::vector<Response> Pool::askEach(unsigned first, unsigned end, const Request& request, const Stop& stop,
                                    const std::function<void()>& whileWaiting) {
  if (stop.due()) throw Stopped();
  std::vector<Response> responses;
  std::vector<bool> diedBefore(end);
  for (unsigned slot = first; slot < end; ++slot) submit(slot, request, parts_->assignment.settings);
  while (responses.size() < end - first) {
    std::optional<Response> response = next(stop.secondsLeft());
    if (!response) {
      if (whileWaiting) whileWaiting();
      if (!stop.due()) continue;
      for (unsigned slot = first; slot < end; ++slot) terminate(slot);
      throw Stopped();
    }
    if (response->reply) {
      responses.push_back(std::move(*response));
    } else if (diedBefore[response->slot]) {
      response->reportSecondDeath();
    } else {
      diedBefore[response->slot] = true;
      submit(response->slot, request, parts_->assignment.settings);
    }
  }
  return responses;
}

}  // namespace heddle
