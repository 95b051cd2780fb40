#include "explorer/coordinator/mpi/communicator.hpp"

#include <mpi.h>

#include <cstring>
#include <list>
#include <utility>

namespace heddle {
namespace {

// MPI's own waits spin, which would take a core from the workers. So this polls, less often when idle.
constexpr double kShortestNap = 50e-6;
constexpr double kLongestNap = 2e-3;

/// The kind travels as the tag, and the worker's number follows the body.
class Sending {
 public:
  explicit Sending(Message message) : bytes_(std::move(message.body)) {
    const std::size_t size = bytes_.size();
    bytes_.resize(size + sizeof message.worker);
    std::memcpy(&bytes_[size], &message.worker, sizeof message.worker);
    MPI_Isend(bytes_.data(), static_cast<int>(bytes_.size()), MPI_BYTE, message.rank, message.kind,
              MPI_COMM_WORLD, &request_);
  }

  bool finished() {
    int flag = 0;
    MPI_Test(&request_, &flag, MPI_STATUS_IGNORE);
    return flag != 0;
  }

 private:
  Bytes bytes_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

std::optional<Message> arrival() {
  int arrived = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status);
  if (arrived == 0) return std::nullopt;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  Message message{status.MPI_SOURCE, static_cast<Message::Kind>(status.MPI_TAG), 0, Bytes(size)};
  MPI_Recv(message.body.data(), size, MPI_BYTE, message.rank, message.kind, MPI_COMM_WORLD,
           MPI_STATUS_IGNORE);
  std::memcpy(&message.worker, &message.body[size - sizeof message.worker], sizeof message.worker);
  message.body.resize(size - sizeof message.worker);
  return message;
}

}  // namespace

Communicator::Communicator() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
}

Communicator::~Communicator() { MPI_Finalize(); }

void Communicator::pump(const std::function<void(Message)>& deliver, const std::function<bool()>& done) {
  std::list<Sending> underWay;
  for (auto nap = kShortestNap;;) {
    const bool last = done();
    for (auto message = outgoing_.pop(nap); message; message = outgoing_.pop(0)) {
      underWay.emplace_back(std::move(*message));
    }
    nap = underWay.empty() ? std::min(2 * nap, kLongestNap) : kShortestNap;
    underWay.remove_if([](Sending& sending) { return sending.finished(); });
    while (std::optional<Message> message = arrival()) {
      deliver(std::move(*message));
      nap = kShortestNap;
    }
    if (last && underWay.empty() && outgoing_.empty()) return;
  }
}

}  // namespace heddle
