#include "explorer/coordinator/mpi/cluster.hpp"

#include <atomic>
#include <deque>
#include <map>
#include <thread>

#include "explorer/coordinator/mpi/relay.hpp"
#include "explorer/coordinator/process.hpp"
#include "explorer/coordinator/program.hpp"
#include "explorer/coordinator/stop.hpp"

namespace heddle {
namespace {

class RemoteWorker final : public Connection {
 public:
  RemoteWorker(Post& post, int rank, std::uint64_t number) : post_(post), rank_(rank), number_(number) {}

  void send(const Request& request) override {
    post_.send({rank_, Message::kRequest, number_, encode(request)});
  }

  std::optional<Reply> receive() override {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return !replies_.empty() || fate_; });
    if (replies_.empty()) return std::nullopt;
    const Bytes bytes = std::move(replies_.front());
    replies_.pop_front();
    lock.unlock();
    return decodeReply(bytes);
  }

  std::string fate() override {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return fate_.has_value(); });
    return "(on rank " + std::to_string(rank_) + ") " + *fate_;
  }

  void askToHandBack() override { post_.send({rank_, Message::kHandBack, number_}); }

  void kill() override {
    post_.send({rank_, Message::kKill, number_});
    fate();
  }

  void deliver(Message message) {
    const std::lock_guard lock(mutex_);
    if (message.kind == Message::kReply) {
      replies_.push_back(std::move(message.body));
    } else {
      fate_.emplace(message.body.begin(), message.body.end());
    }
    arrived_.notify_all();
  }

 private:
  Post& post_;
  int rank_;
  std::uint64_t number_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Bytes> replies_;
  std::optional<std::string> fate_;
};

/// Rank 0's view of the others.
class Cluster {
 public:
  explicit Cluster(Post& post) : post_(post) {}

  /// Seats go round the ranks, so the probe's second process is on another one.
  Site site(unsigned seatsPerRank) {
    const Site local = localSite(seatsPerRank);
    return {seatsPerRank * post_.ranks(), [this, local](const Program& program, unsigned seat) {
              const int rank = static_cast<int>(seat) % post_.ranks();
              return rank == 0 ? local.start(program, seat) : start(program, rank);
            }};
  }

  void deliver(Message message) {
    const std::lock_guard lock(mutex_);
    const auto worker = workers_.find(message.worker);
    const bool gone = message.kind == Message::kGone;
    worker->second->deliver(std::move(message));
    if (gone) workers_.erase(worker);
  }

 private:
  std::shared_ptr<Connection> start(const Program& program, int rank) {
    if (!build_) build_ = buildChecksum(program);
    std::string words = std::to_string(*build_) + '\0' + program.path + '\0';
    for (const std::string& argument : program.arguments) words += argument + '\0';
    const std::lock_guard lock(mutex_);
    post_.send({rank, Message::kStart, ++lastNumber_, {words.begin(), words.end()}});
    return workers_[lastNumber_] = std::make_shared<RemoteWorker>(post_, rank, lastNumber_);
  }

  Post& post_;
  std::optional<std::uint64_t> build_;
  std::uint64_t lastNumber_ = 0;
  std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<RemoteWorker>> workers_;
};

}  // namespace

int runOnCluster(const std::function<int(const ClusterSite& makeSite)>& coordinate) {
  Post post;
  if (post.rank() != 0) {
    catchStopSignals();  // mpirun signals every rank, and rank 0 needs the others while it winds down.
    relay(post);
    return 0;
  }
  Cluster cluster(post);
  int status = 0;
  std::atomic<bool> finished = false;
  const std::jthread coordinator([&] {
    status = coordinate([&](std::optional<unsigned> seats) { return cluster.site(seats.value_or(1)); });
    for (int rank = 1; rank < post.ranks(); ++rank) post.send({rank, Message::kQuit});
    finished = true;
  });
  post.pump([&](Message message) { cluster.deliver(std::move(message)); }, [&] { return finished.load(); });
  return status;
}

}  // namespace heddle
