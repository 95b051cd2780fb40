#include "explorer/coordinator/mpi/relay.hpp"

#include <map>
#include <sstream>
#include <thread>

#include "explorer/coordinator/errors.hpp"
#include "explorer/coordinator/process.hpp"
#include "explorer/coordinator/program.hpp"

namespace heddle {
namespace {

class RelayedWorker {
 public:
  RelayedWorker(Post& post, std::uint64_t number, const Program& program)
      : process(program), reader_([this, &post, number] {
          while (const auto reply = process.receive())
            post.send({0, Message::kReply, number, encode(*reply)});
          const std::string fate = process.fate();
          post.send({0, Message::kGone, number, {fate.begin(), fate.end()}});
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
  explicit Relay(Post& post) : post_(post) {}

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
    Program program;
    std::getline(words, build, '\0');
    std::getline(words, program.path, '\0');
    for (std::string word; std::getline(words, word, '\0');) program.arguments.push_back(word);
    try {
      if (build != checkedBuild_) {
        requireTestBinary(program.path);
        if (std::to_string(buildChecksum(program)) != build) {
          throw CheckError(program.path + " or one of its libraries differs from rank 0's");
        }
        checkedBuild_ = build;
      }
      workers_.try_emplace(message.worker, post_, message.worker, program);
    } catch (const std::runtime_error& error) {
      const reply::Failure failure{"rank " + std::to_string(post_.rank()) + ": " + error.what()};
      post_.send({0, Message::kReply, message.worker, encode(failure)});
      post_.send({0, Message::kGone, message.worker});
    }
  }

  Post& post_;
  std::map<std::uint64_t, RelayedWorker> workers_;
  std::string checkedBuild_;
  bool quit_ = false;
};

}  // namespace

void relay(Post& post) {
  Relay relay(post);
  post.pump([&](const Message& message) { relay.take(message); }, [&] { return relay.quit(); });
}

}  // namespace heddle
