#include "explorer/coordinator/mpi/relay.hpp"

#include <map>
#include <sstream>
#include <thread>

#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/workers/process.hpp"
#include "explorer/coordinator/workers/test_binary.hpp"

namespace heddle {
namespace {

class RelayedWorker {
 public:
  RelayedWorker(Communicator& communicator, std::uint64_t number, const TestBinary& binary)
      : process(binary), reader_([this, &communicator, number] {
          while (const auto reply = process.receive())
            communicator.send({0, Message::kReply, number, encode(*reply)});
          const std::string exitReason = process.exitReason();
          communicator.send({0, Message::kGone, number, {exitReason.begin(), exitReason.end()}});
        }) {}
  RelayedWorker(const RelayedWorker&) = delete;
  RelayedWorker& operator=(const RelayedWorker&) = delete;
  ~RelayedWorker() { process.kill(); }

  Process process;

 private:
  std::jthread reader_;
};

class Relay {
 public:
  explicit Relay(Communicator& communicator) : communicator_(communicator) {}

  void take(const Message& message) {
    if (message.kind == Message::kQuit) quit_ = true;
    if (message.kind == Message::kStart) start(message);
    const auto worker = workers_.find(message.worker);
    if (worker == workers_.end()) return;
    if (message.kind == Message::kRequest) worker->second.process.send(decodeRequest(message.body).value());
    if (message.kind == Message::kHandBack) worker->second.process.askToHandBack();
    if (message.kind == Message::kKill) workers_.erase(worker);
  }

  [[nodiscard]] bool quit() const { return quit_; }

 private:
  void start(const Message& message) {
    std::istringstream words({message.body.begin(), message.body.end()});
    std::string build;
    TestBinary binary;
    std::getline(words, build, '\0');
    std::getline(words, binary.path, '\0');
    for (std::string word; std::getline(words, word, '\0');) binary.arguments.push_back(word);
    try {
      if (build != checkedBuild_) {
        requireTestBinary(binary.path);
        if (std::to_string(buildChecksum(binary)) != build) {
          throw CheckError(binary.path + " or one of its libraries differs from rank 0's");
        }
        checkedBuild_ = build;
      }
      workers_.try_emplace(message.worker, communicator_, message.worker, binary);
    } catch (const std::runtime_error& error) {
      const reply::Failure failure{"rank " + std::to_string(communicator_.rank()) + ": " + error.what()};
      communicator_.send({0, Message::kReply, message.worker, encode(failure)});
      communicator_.send({0, Message::kGone, message.worker});
    }
  }

  Communicator& communicator_;
  std::map<std::uint64_t, RelayedWorker> workers_;
  std::string checkedBuild_;
  bool quit_ = false;
};

}  // namespace

void relay(Communicator& communicator) {
  Relay relay(communicator);
  communicator.pump([&](const Message& message) { relay.take(message); }, [&] { return relay.quit(); });
}

}  // namespace heddle
