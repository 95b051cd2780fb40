// What stories and deadlock notes say of the modelled kernel, and of OpenMP.
#include <fmt/format.h>

#include <cstring>

#include "runtime/host/schedulers.hpp"
#include "runtime/kernel/call.hpp"
#include "runtime/kernel/objects/socket.hpp"
#include "runtime/kernel/signals/signals.hpp"
#include "runtime/kernel/words.hpp"
#include "runtime/machine/regions.hpp"

namespace heddle::kernel {
namespace {

std::string nameOf(const Domain& domain, ObjectId id, const LineOf& lineOf) {
  const KernelObject* object = domain.find(id);
  return fmt::format("the {} from {}", object != nullptr ? object->noun() : "socket", lineOf(originOf(id)));
}

std::string describeResult(const Request& request, const Variant& variant) {
  const Result result = variant.reply.result;
  if (result == -EAGAIN && variant.outcome.cause == Cause::TimeOut) return " times out";
  if (result == -EAGAIN && request.timeout != kAsDescribed && request.awaited == POLLIN)
    return " finds nothing";
  if (result < 0) return fmt::format(" -> {}", strerrorname_np(static_cast<int>(-result)));
  const bool isLate = variant.reply.elapsed > 0;
  return fmt::format(" -> {}{}", result,
                     isLate                                     ? ", once a timer has expired"
                     : variant.outcome.cause == Cause::Spurious ? ", a short transfer"
                                                                : "");
}

std::string describeSignalCall(const Request& request, const Variant& variant) {
  const auto signal = variant.reply.data.as<Signal>();
  if (signal.number == 0) return request.timeout > 0 ? fmt::format("{} times out", request.call.bytes()) : "";
  if (request.data.empty()) return fmt::format("{}: {}", request.call.bytes(), signalName(signal.number));
  return fmt::format("{} sends {} to {}", request.call.bytes(), signalName(signal.number),
                     signal.thread == 0 ? "the process" : threadName(threadWithHandle(signal.thread)->id));
}

std::string describeTransaction(const Operation& operation, const Performed& result, const LineOf& lineOf) {
  const auto request = Blob{operation.operand}.as<Request>();
  const Variant& variant = variantOf(operation, result.read, result.variant);
  if (request.call.empty() || variant.reply.status != Reply::Status::Done ||
      variant.reply.result == kMustBeRouted) {
    return "";
  }
  if (request.object == kPendingSignals && request.awaited == 0) return describeSignalCall(request, variant);
  std::string text(request.call.bytes());
  if (request.needsObject) text += " on " + nameOf(Domain::named(result.read), request.object, lineOf);
  return text + describeResult(request, variant);
}

std::string describeTableAccess(const Operation& operation, const Performed& result) {
  const Blob call{operation.expected};
  const auto before = Descriptor::unpack(result.read).kind;
  const bool wasOpen = before == Descriptor::Kind::Object || before == Descriptor::Kind::RealFile;
  const bool takesNumber = operation.kind == OpKind::Update && operation.operand != 0;
  if (call.empty() || (takesNumber && !result.wrote())) return "";
  const std::uint64_t number = keyOf(operation.address);
  if (takesNumber) return fmt::format("{} -> descriptor {}", call.bytes(), number);
  if (!wasOpen) return fmt::format("{} finds descriptor {} closed", call.bytes(), number);
  return result.wrote() ? fmt::format("close descriptor {}", number) : "";
}

/// An epoll instance stands for what it watches.
void listAwaited(const Domain& domain, ObjectId id, Events events, const LineOf& lineOf,
                 std::vector<std::string>& list) {
  const KernelObject& object = *domain.find(id);
  const auto watched = object.watched();
  if (object.isOpen() && !watched.empty()) {
    for (const auto& [other, wanted] : watched) listAwaited(domain, other, wanted, lineOf, list);
    return;
  }
  const char* why = !object.isOpen()                   ? "was closed meanwhile, and closing wakes nobody"
                    : (events & ~kAlwaysReported) == 0 ? "is watched for nothing, or has used up its one shot"
                    : (object.readiness(domain) & events) != 0 ? "is ready, but has had no new edge"
                                                               : object.obstacle(events);
  list.push_back(fmt::format("{}, which {}", nameOf(domain, id, lineOf), why));
}

const char* unnamedLockAt(std::uintptr_t address) {
  if (address == wordIn(Table::Critical, 0)) return "the critical section";
  return address == wordIn(Table::Atomic, 0) ? "an atomic construct" : nullptr;
}

std::optional<std::string> describeStep(const Thread& thread, const Operation& operation,
                                        const Performed& result, const LineOf& lineOf) {
  const OutsideTest outside;
  if (operation.address == kKernelWords) {
    if (result.variant == 0) return "";
    return operation.action == Action::Patience
               ? "begins a wait that a signal from outside will end"
               : fmt::format("takes way {} of {}", result.variant + 1, operation.operand);
  }
  const Operation* awaited = peekAt(thread).awaited;
  if (awaited != nullptr && awaited->address == operation.address && !result.wrote()) return "";
  if (const char* lock = unnamedLockAt(operation.address)) {
    return fmt::format("{} {}", operation.action == Action::Unlock ? "leaves" : "enters", lock);
  }
  if (operation.action != Action::Kernel) return std::nullopt;
  if (!operation.accessesMemory()) return "";
  switch (tableOf(operation.address)) {
    case Table::Descriptors: return describeTableAccess(operation, result);
    case Table::Domains:
      return isTransaction(operation) ? describeTransaction(operation, result, lineOf) : "";
    case Table::Files:
      return operation.order == Order::Relaxed ? ""
             : operation.operand != 0          ? "writes a file"
                                               : "reads a file";
    case Table::Teams:
      if (operation.blocking || operation.expected == 0) return "";
      return result.wrote() || operation.kind == OpKind::Load ? std::string(Blob{operation.expected}.bytes())
                                                              : "";
    case Table::Fences:
      return operation.operand == 0 &&
                     keyOf(operation.address) != keyOf(wordIn(Table::Fences, thread.pathHash)) &&
                     result.wrote()
                 ? "membarrier reaches a thread"
                 : "";
    case Table::Ends:
      return operation.kind == OpKind::Update && !result.wrote() ? "finds that the thread has not ended" : "";
    case Table::Cancels:
      if (result.wrote()) return "cancels " + threadName(threadWithHandle(operation.expected)->id);
      return result.read != 0 ? "finds that it is cancelled" : "";
    default: return "";
  }
}

std::optional<std::string> describeWait(const Operation& operation, const LineOf& lineOf) {
  const OutsideTest outside;
  if (const char* lock = unnamedLockAt(operation.address)) return fmt::format("waits to enter {}", lock);
  if (operation.action != Action::Kernel) return std::nullopt;
  if (tableOf(operation.address) == Table::Teams)
    return fmt::format("waits for {}", Blob{operation.expected}.bytes());
  if (!isTransaction(operation)) return "waits in the kernel for another thread's call";
  const auto request = Blob{operation.operand}.as<Request>();
  const Domain& domain = Domain::named(locationAt(locate(operation)).load());
  std::vector<std::string> awaited;
  if (request.needsObject) listAwaited(domain, request.object, request.awaited, lineOf, awaited);
  for (const Watch& watch : request.watches) {
    if (watch.object != 0) listAwaited(domain, watch.object, watch.events, lineOf, awaited);
  }
  if (awaited.empty()) awaited.emplace_back("a signal");
  return fmt::format("waits in {} for {}", request.call.bytes(), fmt::join(awaited, ", or for "));
}

std::optional<std::string> describeObject(const Operation& operation, const LineOf& lineOf) {
  const OutsideTest outside;
  if (const char* lock = unnamedLockAt(operation.address)) return lock;
  if ((operation.address & kKernelWords) != kKernelWords) return std::nullopt;
  switch (tableOf(operation.address)) {
    case Table::Descriptors: return "the table of descriptors";
    case Table::Names: return "the sockets' addresses";
    case Table::Files: return "the real files";
    case Table::Dispositions:
    case Table::Masks: return "signals";
    case Table::Cancels: return "a thread's cancellation";
    case Table::Ends: return "a thread's end";
    case Table::Fences: return "membarrier";
    case Table::Teams: return "an OpenMP team";
    default: break;
  }
  if (tableOf(operation.address) != Table::Domains || !isTransaction(operation))
    return "the kernel's objects";
  const auto request = Blob{operation.operand}.as<Request>();
  if (request.object == kPendingSignals) return "signals";
  const Domain& domain = Domain::named(locationAt(locate(operation)).load());
  if (request.needsObject) return nameOf(domain, request.object, lineOf);
  for (const Watch& watch : request.watches) {
    if (watch.object != 0) return nameOf(domain, watch.object, lineOf);
  }
  return "the kernel's objects";
}

}  // namespace
}  // namespace heddle::kernel

namespace heddle {

std::optional<std::string> describeKernelStep(const ThreadView& thread, const Operation& operation,
                                              const Performed& result, const LineOf& lineOf) {
  return kernel::describeStep(threadOf(thread), operation, result, lineOf);
}

std::optional<std::string> describeKernelWait(const ThreadView& thread, const LineOf& lineOf) {
  return kernel::describeWait(ownOperation(thread), lineOf);
}

std::optional<std::string> describeKernelObject(const ThreadView& thread, const LineOf& lineOf) {
  return kernel::describeObject(*thread.pending, lineOf);
}

}  // namespace heddle
