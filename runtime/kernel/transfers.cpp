#include "runtime/kernel/transfers.hpp"

#include <climits>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/objects/socket.hpp"
#include "runtime/kernel/real_files.hpp"
#include "runtime/kernel/signals/signals.hpp"

namespace heddle::kernel {
namespace {

/// More than any buffer but TCP's holds, and whole pages.
constexpr std::size_t kMostBytesInRequest = std::size_t{256} << 10;

std::size_t sizeOfParts(std::span<const iovec> parts) {
  std::size_t size = 0;
  for (const iovec& part : parts) size += part.iov_len;
  return size;
}

/// Calls `visit(char*, size)` for each piece of the `count` bytes from `offset` on.
template <typename Visit>
void forEachPiece(std::span<const iovec> parts, std::size_t offset, std::size_t count, Visit visit) {
  for (const iovec& part : parts) {
    const std::size_t skipped = std::min(offset, part.iov_len);
    const std::size_t size = std::min(part.iov_len - skipped, count);
    if (size != 0) visit(static_cast<char*>(part.iov_base) + skipped, size);
    offset -= skipped;
    count -= size;
  }
}

void checkPieces(std::span<const iovec> parts, std::size_t count, bool writes) {
  forEachPiece(parts, 0, count,
               [&](char* piece, std::size_t size) { noteRange(piece, size, writes, hookCaller()); });
}

Result transferReally(const Call& call, int number, Descriptor descriptor, const Transfer& transfer,
                      FileUse use) {
  if (descriptor.kind == Descriptor::Kind::Foreign) checkForeign(number, call.name());
  if (transfer.isSocketCall) return -ENOTSOCK;
  orderRealFiles(number, use);
  const auto count = static_cast<int>(transfer.parts.size());
  if (use == FileUse::Writes) {
    const OutsideTest outside;
    return resultOf(writev(number, transfer.parts.data(), count));
  }
  for (const iovec& part : transfer.parts) {
    unprotect({addressOf(part.iov_base), addressOf(part.iov_base) + part.iov_len});
  }
  Result result = 0;
  {
    const OutsideTest outside;
    result = resultOf(readv(number, transfer.parts.data(), count));
  }
  if (result > 0) checkPieces(transfer.parts, result, true), noteInput();
  return result;
}

Nanoseconds timeoutOf(InterruptibleCall& wait, Descriptor descriptor, const Transfer& transfer) {
  if ((transfer.flags & MSG_DONTWAIT) != 0) return 0;
  return descriptor.seemsNonBlocking ? kAsDescribed : wait.cutShort(kAsDescribed);
}

template <Result (KernelObject::*kMethod)(Transaction&)>
Result onObject(Transaction& transaction) {
  if (transaction.request.isSocketCall && transaction.object<Socket>() == nullptr) return -ENOTSOCK;
  return (transaction.object()->*kMethod)(transaction);
}

}  // namespace

Reply readFrom(Call& call, int number, const Transfer& transfer) {
  const Descriptor descriptor = call.lookUp(number);
  InterruptibleCall wait(Restart::IfAsked);
  if (descriptor.isReal()) return {transferReally(call, number, descriptor, transfer, FileUse::Reads)};
  const std::size_t size = sizeOfParts(transfer.parts);
  Request request{.procedure = onObject<&KernelObject::read>,
                  .flags = static_cast<std::uint64_t>(transfer.flags & (MSG_PEEK | MSG_WAITALL | MSG_TRUNC)),
                  .timeout = timeoutOf(wait, descriptor, transfer),
                  .awaited = POLLIN,
                  .isSocketCall = transfer.isSocketCall};
  for (std::size_t done = 0;;) {
    request.size = size - done;
    Reply reply = call.submitOn(number, descriptor, request, -EBADF);
    const char* from = reply.data.bytes().data();
    forEachPiece(transfer.parts, done, reply.data.size(), [&](char* piece, std::size_t count) {
      copyOut(static_cast<void*>(piece), {std::exchange(from, from + count), count});
    });
    done += reply.data.size();
    const bool isDatagram = (reply.argument & kIsDatagram) != 0;
    if ((transfer.flags & MSG_WAITALL) != 0 && !isDatagram && reply.mayWait && reply.result > 0 &&
        done < size)
      continue;
    reply.result = done != 0 && !isDatagram ? static_cast<Result>(done) : wait.finish(reply.result);
    return reply;
  }
}

// A write that blocks goes on until all is taken, and others may come in between.
Result writeTo(Call& call, int number, const Transfer& transfer) {
  const Descriptor descriptor = call.lookUp(number);
  const std::size_t size = sizeOfParts(transfer.parts);
  InterruptibleCall wait(Restart::IfAsked);
  if (!transfer.isOwn) checkPieces(transfer.parts, size, false);
  if (descriptor.isReal()) return transferReally(call, number, descriptor, transfer, FileUse::Writes);
  Request request{.procedure = onObject<&KernelObject::write>,
                  .call = call.name(),
                  .address = transfer.address,
                  .timeout = timeoutOf(wait, descriptor, transfer),
                  .awaited = POLLOUT,
                  .isSocketCall = transfer.isSocketCall};
  std::size_t done = 0;
  Reply reply;
  do {
    {
      std::string bytes;
      forEachPiece(transfer.parts, done, kMostBytesInRequest,
                   [&](char* piece, std::size_t count) { bytes.append(piece, count); });
      request.data = Blob::of(bytes);
    }
    reply = call.submitOn(number, descriptor, request, -EBADF);
    request.object = call.object();
    if (reply.result == kMustBeRouted) return wait.finish(sendDatagram(request, reply));
    done += std::max<Result>(reply.result, 0);
  } while (reply.result > 0 && reply.mayWait && done < size);
  if (reply.result == -EPIPE && (transfer.flags & MSG_NOSIGNAL) == 0 && (reply.argument & kIsDatagram) == 0) {
    sendSignal({SIGPIPE, SI_USER}, running, "");
  }
  return done != 0 ? static_cast<Result>(done) : wait.finish(reply.result);
}

std::optional<std::span<const iovec>> readParts(const iovec* parts, std::size_t count) {
  if (count > IOV_MAX) return std::nullopt;
  noteRange(parts, count * sizeof(iovec), false, hookCaller());
  return std::span(parts, count);
}

}  // namespace heddle::kernel
