#include "explorer/coordinator/workers/pool.hpp"

#include <fmt/core.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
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
};

/// The worker that had the latest request comes last.
using Slot = std::vector<std::shared_ptr<Worker>>;

struct Completion {
  std::shared_ptr<Worker> worker;
  Response response;
};

std::optional<Reply> exchange(Worker& worker, const Request& request) {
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
    worker.connection->send(worker.assignment);
  }
  worker.connection->send(request);
  return worker.connection->receive();
}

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
  // A task blocks while its worker computes, so each slot needs a thread, however many cores there are.
  tbb::global_control threads{tbb::global_control::max_allowed_parallelism, slots.size() + 1};
  tbb::task_arena arena{static_cast<int>(slots.size()), 0};
  tbb::task_group exchanges;
};

Pool::Pool(TestBinary binary, Launcher launcher)
    : parts_(new Parts{std::move(binary), std::move(launcher)}) {}

Pool::~Pool() {
  assign({});
  parts_->exchanges.wait();
}

const TestBinary& Pool::binary() const { return parts_->binary; }

unsigned Pool::slots() const { return parts_->launcher.slots; }

bool Pool::isLocal() const { return parts_->launcher.isLocal; }

void Pool::assign(Assignment assignment) {
  for (unsigned slot = 0; slot < parts_->slots.size(); ++slot) {
    while (!parts_->slots[slot].empty()) terminate(slot);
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
  // The task gives the worker up with the response, so that every worker is reaped before the pool is gone.
  const auto completion = std::make_shared<Completion>(Completion{workers.back(), {slot}});
  parts_->arena.enqueue(parts_->exchanges.defer([this, completion, request = std::move(request)] {
    auto& [worker, response] = *completion;
    response.reply = exchange(*worker, request);
    if (!response.reply) response.exitReason = worker->connection->exitReason();
    parts_->completions.push(std::move(*completion));
  }));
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
