#include "explorer/coordinator/pool.hpp"

#include <fmt/core.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "explorer/coordinator/errors.hpp"

namespace heddle {
namespace {

constexpr double kGreetingSeconds = 20;
constexpr double kLongestWait = 0.1;

struct Worker {
  std::shared_ptr<Connection> connection;
  double started = now();
  std::atomic<bool> greeted = false;
};

struct Letter {
  std::shared_ptr<Worker> from;
  Answer answer;
};

class Mailbox {
 public:
  void post(Letter letter) {
    {
      const std::lock_guard lock(mutex_);
      letters_.push_back(std::move(letter));
    }
    posted_.notify_one();
  }

  std::optional<Letter> collect(double seconds) {
    std::unique_lock lock(mutex_);
    if (!posted_.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return !letters_.empty(); })) {
      return std::nullopt;
    }
    Letter letter = std::move(letters_.front());
    letters_.pop_front();
    return letter;
  }

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Letter> letters_;
};

std::optional<Reply> exchange(Worker& worker, const Assignment& assignment, const Request& request) {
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
    worker.connection->send(assignment);
  }
  worker.connection->send(request);
  return worker.connection->receive();
}

}  // namespace

void Answer::reject() const {
  if (const auto* failure = std::get_if<reply::Failure>(&reply.value())) {
    throw CheckError(failure->message, failure->scriptLine);
  }
  throw CheckError("a worker's reply does not fit the request");
}

void Answer::reportSecondDeath() const {
  throw CheckError("two workers in turn died at the same task; the second " + fate);
}

struct Pool::Parts {
  Program program;
  Site site;
  Assignment assignment;
  std::vector<std::shared_ptr<Worker>> workers{std::max(site.seats, 2U)};
  std::size_t lettersOwed = 0;
  std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
  // A task blocks while its worker computes, so each seat needs a thread, however many cores there are.
  tbb::global_control threads{tbb::global_control::max_allowed_parallelism, workers.size() + 1};
  tbb::task_arena arena{static_cast<int>(workers.size()), 0};
};

Pool::Pool(Program program, Site site) : parts_(new Parts{std::move(program), std::move(site)}) {}

Pool::~Pool() {
  assign({});
  while (parts_->lettersOwed > 0) next();
}

const Program& Pool::program() const { return parts_->program; }

unsigned Pool::seats() const { return parts_->site.seats; }

void Pool::assign(Assignment assignment) {
  for (unsigned seat = 0; seat < parts_->workers.size(); ++seat) dismiss(seat);
  parts_->assignment = std::move(assignment);
}

void Pool::dismiss(unsigned seat) {
  if (const auto worker = std::exchange(parts_->workers[seat], nullptr)) worker->connection->kill();
}

void Pool::submit(unsigned seat, Request request) {
  std::shared_ptr<Worker>& worker = parts_->workers[seat];
  if (!worker) worker.reset(new Worker{parts_->site.start(parts_->program, seat)});
  ++parts_->lettersOwed;
  // The task gives the worker up with the letter, so that every worker is reaped before the pool is gone.
  parts_->arena.enqueue([letter = std::make_shared<Letter>(Letter{worker, {seat}}), mailbox = parts_->mailbox,
                         assignment = parts_->assignment, request = std::move(request)] {
    letter->answer.reply = exchange(*letter->from, assignment, request);
    if (!letter->answer.reply) letter->answer.fate = letter->from->connection->fate();
    mailbox->post(std::move(*letter));
  });
}

void Pool::askToHandBack(unsigned seat) {
  const std::shared_ptr<Worker>& worker = parts_->workers[seat];
  if (worker && worker->greeted) worker->connection->askToHandBack();
}

std::optional<Answer> Pool::next(double seconds) {
  if (std::optional<Letter> letter = parts_->mailbox->collect(std::min(seconds, kLongestWait))) {
    --parts_->lettersOwed;
    const unsigned seat = letter->answer.seat;
    if (letter->from != parts_->workers[seat]) return std::nullopt;
    if (!letter->answer.reply) dismiss(seat);
    return std::move(letter->answer);
  }
  for (const std::shared_ptr<Worker>& worker : parts_->workers) {
    if (worker && !worker->greeted && now() - worker->started > kGreetingSeconds) {
      throw CheckError(
          fmt::format("{} did not answer in {} s. Either it is not instrumented, or it is stuck "
                      "before main.",
                      parts_->program.path, kGreetingSeconds));
    }
  }
  return std::nullopt;
}

std::vector<Answer> Pool::askEach(unsigned count, const Request& request, const Stop* stop) {
  std::vector<Answer> answers;
  std::vector<bool> diedBefore(count);
  for (unsigned seat = 0; seat < count; ++seat) submit(seat, request);
  while (answers.size() < count) {
    std::optional<Answer> answer = next();
    if (!answer) {
      if (stop == nullptr || !stop->due()) continue;
      for (unsigned seat = 0; seat < count; ++seat) dismiss(seat);
      throw Stopped();
    }
    if (answer->reply) {
      answers.push_back(std::move(*answer));
    } else if (diedBefore[answer->seat]) {
      answer->reportSecondDeath();
    } else {
      diedBefore[answer->seat] = true;
      submit(answer->seat, request);
    }
  }
  return answers;
}

}  // namespace heddle
