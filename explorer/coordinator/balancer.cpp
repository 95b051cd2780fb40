#include "explorer/coordinator/balancer.hpp"

#include <algorithm>
#include <utility>

namespace heddle {
namespace {

/// Bounds what a killed worker loses, and how stale the counts on the screen are.
constexpr double kSliceSeconds = 0.5;
/// One worker runs the first slice alone. A small test then needs no other, and always shows the same bug.
constexpr double kFirstSliceSeconds = 0.1;
constexpr std::uint64_t kFirstSliceExecutions = 1000;
/// A worker keeps its work at least this long, so that a search that does not branch is not passed around.
constexpr double kUndisturbedSeconds = 0.003;
constexpr double kWindDownSeconds = 2;

}  // namespace

Balancer::Balancer(Pool& pool, SearchState& state, unsigned seats)
    : pool_(pool), state_(state), seats_(seats) {}

void Balancer::advance() {
  handOut();
  const std::size_t idle = alone_ ? 0 : count(Task::kNone);
  reclaimFor(idle, kUndisturbedSeconds);
  if (std::optional<Answer> answer = idle > 0 ? pool_.next(kUndisturbedSeconds) : pool_.next()) {
    take(std::move(*answer));
  }
}

void Balancer::handOut() {
  custody_.resize(state_.pending.size());
  // The newest work goes first, to the lowest seat, which keeps the pending work small and workers few.
  std::size_t parcel = custody_.size();
  for (unsigned seat = 0; seat < seats_.size(); ++seat) {
    if (seats_[seat].task != Task::kNone) continue;
    if (!state_.sampled() && estimator_.due(now() - started_) && count(Task::kSampling) == 0) {
      sample(seat, false);
      continue;
    }
    while (parcel > 0 && custody_[parcel - 1].seat) --parcel;
    if (parcel == 0) return;
    custody_[--parcel].seat = seat;
    seats_[seat] = {Task::kExploring, now()};
    seatsUsed_.insert(seat);
    pool_.submit(seat, state_.explore(state_.pending[parcel], alone_ ? kFirstSliceSeconds : kSliceSeconds,
                                      alone_ ? kFirstSliceExecutions : 0));
  }
}

void Balancer::sample(unsigned seat, bool last) {
  request::Estimate request{
      {}, state_.facts, estimator_.beginSample(now() - started_, state_.tally.executions, last)};
  for (const Work& work : state_.pending) request.work.frontier.append(work.frontier);
  seats_[seat] = {Task::kSampling, now()};
  pool_.submit(seat, std::move(request));
}

// Those that have gone longest without running dry are likely to hold the most.
void Balancer::reclaimFor(std::size_t idleSeats, double minimumAge) {
  const auto waitingSince = [](const Seat& seat) {
    return seat.task == Task::kExploring ? seat.disturbed : std::numeric_limits<double>::infinity();
  };
  for (const double latest = now() - minimumAge; idleSeats > 0; --idleSeats) {
    const auto oldest = std::ranges::min_element(seats_, {}, waitingSince);
    if (waitingSince(*oldest) >= latest) return;
    oldest->disturbed = now();
    pool_.askToHandBack(static_cast<unsigned>(oldest - seats_.begin()));
  }
}

void Balancer::take(Answer answer) {
  if (std::exchange(seats_[answer.seat].task, Task::kNone) == Task::kSampling) {
    if (answer.reply) estimator_.endSample(answer.take<reply::Forecast>());
    return;
  }
  const auto custody = std::ranges::find(custody_, std::optional(answer.seat), &Custody::seat);
  custody->seat.reset();
  if (answer.reply) {
    takeProgress(custody - custody_.begin(), answer.seat, answer.take<reply::Progress>());
  } else if (std::exchange(custody->killedAWorker, true)) {
    answer.reportSecondDeath();
  }
}

void Balancer::takeProgress(std::size_t parcel, unsigned seat, const reply::Progress& progress) {
  alone_ = false;
  // The crash may have left one of libc's locks held.
  if (std::ranges::count(progress.findings, ViolationKind::Crash, &Finding::kind) > 0) pool_.dismiss(seat);
  if (!state_.absorb(progress)) {
    abandon();
    custody_.clear();
    estimator_ = {};
    started_ = now();
    alone_ = true;
    return;
  }
  state_.pending.erase(state_.pending.begin() + static_cast<std::ptrdiff_t>(parcel));
  custody_.erase(custody_.begin() + static_cast<std::ptrdiff_t>(parcel));
  const std::size_t waiting = custody_.size() - count(Task::kExploring);
  const std::size_t idle = count(Task::kNone);
  for (Work& work : deal(progress.rest, idle > waiting ? idle - waiting : 1)) {
    if (!work.empty()) state_.pending.push_back(std::move(work));
  }
  custody_.resize(state_.pending.size());
}

void Balancer::collectUntil(double deadline) {
  while (count(Task::kNone) < seats_.size() && now() < deadline && !state_.endedByFinding()) {
    reclaimFor(seats_.size(), kUndisturbedSeconds);
    if (std::optional<Answer> answer = pool_.next()) take(std::move(*answer));
  }
  abandon();
}

void Balancer::windDown() {
  collectUntil(now() + kWindDownSeconds);
  if (!state_.begun || state_.over() || state_.sampled()) return;
  sample(0, true);
  collectUntil(now() + kWindDownSeconds);
}

void Balancer::abandon() {
  for (unsigned seat = 0; seat < seats_.size(); ++seat) {
    if (std::exchange(seats_[seat].task, Task::kNone) != Task::kNone) pool_.dismiss(seat);
  }
  for (Custody& custody : custody_) custody.seat.reset();
}

std::optional<double> Balancer::estimatedExecutions() const {
  if (!state_.sampled()) return estimator_.total(state_.tally.executions);
  std::uint64_t total = state_.tally.executions;
  for (const Work& work : state_.pending) total += work.seeds;
  return static_cast<double>(total);
}

std::size_t Balancer::count(Task task) const { return std::ranges::count(seats_, task, &Seat::task); }

}  // namespace heddle
