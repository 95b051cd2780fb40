#include "explorer/coordinator/mpi/cluster.hpp"

#include <tbb/concurrent_hash_map.h>

#include <atomic>
#include <future>
#include <thread>

#include "explorer/coordinator/mpi/relay.hpp"
#include "explorer/coordinator/stop.hpp"
#include "explorer/coordinator/workers/process.hpp"
#include "explorer/coordinator/workers/test_binary.hpp"

namespace heddle {
namespace {

class RemoteWorker final : public Connection {
 public:
  RemoteWorker(Communicator& communicator, int rank, std::uint64_t number)
      : communicator_(communicator), rank_(rank), number_(number) {}

  void send(const Request& request) override {
    communicator_.send({rank_, Message::kRequest, number_, encode(request)});
  }

  std::optional<Reply> receive() override {
    std::optional<Bytes> bytes;
    replies_.pop(bytes);
    if (!bytes) replies_.emplace();
    return bytes ? decodeReply(*bytes) : std::nullopt;
  }

  std::string exitReason() override { return "(on rank " + std::to_string(rank_) + ") " + exitReason_.get(); }

  void askToHandBack() override { communicator_.send({rank_, Message::kHandBack, number_}); }

  void kill() override {
    communicator_.send({rank_, Message::kKill, number_});
    exitReason();
  }

  void deliver(Message message) {
    if (message.kind == Message::kReply) return replies_.push(std::move(message.body));
    exited_.set_value({message.body.begin(), message.body.end()});
    replies_.emplace();
  }

 private:
  Communicator& communicator_;
  int rank_;
  std::uint64_t number_;
  tbb::concurrent_bounded_queue<std::optional<Bytes>> replies_;  ///< An empty one follows the last.
  std::promise<std::string> exited_;
  const std::shared_future<std::string> exitReason_ = exited_.get_future();
};

/// Rank 0's view of the others.
class Cluster {
 public:
  explicit Cluster(Communicator& communicator) : communicator_(communicator) {}

  /// Slots go round the ranks, so the probe's second process is on another one.
  Launcher launcher(unsigned slotsPerRank) {
    const Launcher local = localLauncher(slotsPerRank);
    return {slotsPerRank * communicator_.ranks(),
            [this, local](const TestBinary& binary, unsigned slot) {
              const int rank = static_cast<int>(slot) % communicator_.ranks();
              return rank == 0 ? local.start(binary, slot) : start(binary, rank);
            },
            communicator_.ranks() == 1};
  }

  void deliver(Message message) {
    Workers::accessor worker;
    workers_.find(worker, message.worker);
    const bool gone = message.kind == Message::kGone;
    worker->second->deliver(std::move(message));
    if (gone) workers_.erase(worker);
  }

 private:
  using Workers = tbb::concurrent_hash_map<std::uint64_t, std::shared_ptr<RemoteWorker>>;

  std::shared_ptr<Connection> start(const TestBinary& binary, int rank) {
    if (!build_) build_ = buildChecksum(binary);
    std::string words = std::to_string(*build_) + '\0' + binary.path + '\0';
    for (const std::string& argument : binary.arguments) words += argument + '\0';
    const auto worker = std::make_shared<RemoteWorker>(communicator_, rank, ++lastNumber_);
    workers_.emplace(lastNumber_, worker);
    communicator_.send({rank, Message::kStart, lastNumber_, {words.begin(), words.end()}});
    return worker;
  }

  Communicator& communicator_;
  std::optional<std::uint64_t> build_;
  std::uint64_t lastNumber_ = 0;
  Workers workers_;
};

}  // namespace

int runOnCluster(const std::function<int(const ClusterLauncher& makeLauncher)>& coordinate) {
  Communicator communicator;
  if (communicator.rank() != 0) {
    catchStopSignals();  // mpirun signals every rank, and rank 0 needs the others while it winds down.
    relay(communicator);
    return 0;
  }
  Cluster cluster(communicator);
  int status = 0;
  std::atomic<bool> finished = false;
  const std::jthread coordinator([&] {
    status = coordinate([&](std::optional<unsigned> slots) { return cluster.launcher(slots.value_or(1)); });
    for (int rank = 1; rank < communicator.ranks(); ++rank) communicator.send({rank, Message::kQuit});
    finished = true;
  });
  communicator.pump([&](Message message) { cluster.deliver(std::move(message)); },
                    [&] { return finished.load(); });
  return status;
}

}  // namespace heddle
