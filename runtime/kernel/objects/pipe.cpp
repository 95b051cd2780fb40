// Pipes. As in Linux, one holds sixteen pages, and a small write is never split.
#include <fcntl.h>

#include <bit>

#include "runtime/kernel/call.hpp"

namespace heddle::kernel {
namespace {

constexpr std::size_t kPipePages = 16;
constexpr std::uint32_t kLargestPipe = 1 << 20;

struct PipePage {
  Blob bytes;
  std::uint64_t consumed = 0;
};

struct PipeState {
  List<PipePage> pages;
  std::uint64_t room = kPipePages;
};

class PipeReader final : public ObjectWith<PipeReader, PipeState> {
 public:
  [[nodiscard]] const char* noun() const override { return "pipe"; }
  [[nodiscard]] mode_t fileType() const override { return S_IFIFO; }

  [[nodiscard]] Events readiness(const Domain& domain) const override {
    return (own.pages.empty() ? 0 : kReadable) | (hasWriter(domain) ? 0 : POLLHUP);
  }

  Result read(Transaction& transaction) override {
    const std::size_t wanted = transaction.request.size;
    if (wanted == 0) return 0;
    if (own.pages.empty()) return hasWriter(transaction.domain) ? -EAGAIN : 0;
    const bool wasFull = isFull();
    std::string bytes;
    own.pages.edit([&](std::vector<PipePage>& pages) {
      while (!pages.empty() && bytes.size() < wanted) {
        const std::string_view part = pages[0].bytes.bytes().substr(pages[0].consumed, wanted - bytes.size());
        bytes += part;
        pages[0].consumed += part.size();
        if (pages[0].consumed == pages[0].bytes.size()) pages.erase(pages.begin());
      }
    });
    if (wasFull && !isFull()) transaction.domain.wake(siblingOf(id()), kWritable);
    transaction.reply.data = Blob::of(bytes);
    return std::ssize(bytes);
  }

  Result write(Transaction& /*transaction*/) override { return -EBADF; }

  [[nodiscard]] Result unreadBytes(const Domain& /*domain*/) const override {
    std::size_t count = 0;
    for (const PipePage& page : own.pages) count += page.bytes.size() - page.consumed;
    return static_cast<Result>(count);
  }

  void close(Transaction& transaction) override { transaction.domain.wake(siblingOf(id())); }

  Result resize(Domain& domain, std::optional<std::uint32_t> bytes) override {
    if (bytes > kLargestPipe) return -EPERM;
    const std::uint64_t room = bytes ? std::bit_ceil(alignUp(*bytes, kPageBytes) / kPageBytes) : own.room;
    if (room < own.pages.size()) return -EBUSY;
    if (bytes) own.room = room, domain.wake(siblingOf(id()));
    return static_cast<Result>(room * kPageBytes);
  }

  [[nodiscard]] bool isFull() const { return own.pages.size() == own.room; }

  /// What does not make up whole pages joins the last page if it fits. Returns how much was taken.
  std::size_t fill(std::string_view bytes) {
    std::size_t taken = 0;
    own.pages.edit([&](std::vector<PipePage>& pages) {
      if (!pages.empty() && pages.back().bytes.size() + bytes.size() % kPageBytes <= kPageBytes) {
        taken = bytes.size() % kPageBytes;
        pages.back().bytes = Blob::of(std::string(pages.back().bytes.bytes()).append(bytes.substr(0, taken)));
      }
      while (taken < bytes.size() && pages.size() < own.room) {
        taken += pages.emplace_back(PipePage{Blob::of(bytes.substr(taken, kPageBytes))}).bytes.size();
      }
    });
    return taken;
  }

 private:
  [[nodiscard]] bool hasWriter(const Domain& domain) const { return domain.find(siblingOf(id()))->isOpen(); }
};

class PipeWriter final : public ObjectWith<PipeWriter, char> {
 public:
  [[nodiscard]] const char* noun() const override { return "pipe"; }
  [[nodiscard]] mode_t fileType() const override { return S_IFIFO; }
  [[nodiscard]] const char* obstacle(Events awaited) const override {
    return (awaited & POLLOUT) != 0 ? "is full" : "is the end for writing";
  }

  [[nodiscard]] Events readiness(const Domain& domain) const override {
    return (reader(domain).isFull() ? 0 : kWritable) | (reader(domain).isOpen() ? 0 : POLLERR);
  }

  Result read(Transaction& /*transaction*/) override { return -EBADF; }

  Result write(Transaction& transaction) override {
    if (transaction.request.data.empty()) return 0;
    PipeReader& other = reader(transaction.domain);
    if (!other.isOpen()) return -EPIPE;
    const std::size_t taken = other.fill(transaction.request.data.bytes());
    if (taken == 0) return -EAGAIN;
    transaction.domain.wake(other.id(), kReadable);
    return static_cast<Result>(taken);
  }

  [[nodiscard]] Result unreadBytes(const Domain& domain) const override {
    return reader(domain).unreadBytes(domain);
  }

  void close(Transaction& transaction) override { transaction.domain.wake(siblingOf(id())); }

  Result resize(Domain& domain, std::optional<std::uint32_t> bytes) override {
    return reader(domain).resize(domain, bytes);
  }

 private:
  [[nodiscard]] PipeReader& reader(const Domain& domain) const {
    return *domain.find<PipeReader>(siblingOf(id()));
  }
};

}  // namespace

HEDDLE_HOOK(int, pipe2, (int* numbers, int flags)) {
  if (goesToRealKernel("pipe")) return heddle_real_pipe2(numbers, flags);
  if ((flags & O_DIRECT) != 0) refuse("a pipe with O_DIRECT is not modelled: use a pair of datagram sockets");
  if ((flags & ~(O_NONBLOCK | O_CLOEXEC)) != 0) return returning(-EINVAL);
  const auto make = [](Transaction& transaction) -> Result {
    const Request& request = transaction.request;
    transaction.domain.make<PipeReader>(request.object, request.flags | O_RDONLY);
    transaction.domain.make<PipeWriter>(siblingOf(request.object), request.flags | O_WRONLY);
    return 0;
  };
  Call("pipe").createPair({.procedure = make}, flags, numbers);
  return 0;
}
HEDDLE_HOOK(int, pipe, (int* numbers)) { return heddle_hook_pipe2(numbers, 0); }

}  // namespace heddle::kernel
