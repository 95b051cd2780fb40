#include "runtime/kernel/descriptors.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <bitset>

#include "runtime/kernel/call.hpp"
#include "runtime/kernel/real_files.hpp"
#include "runtime/kernel/socket_names.hpp"
#include "runtime/kernel/words.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle::kernel {
namespace {

using Kind = Descriptor::Kind;

constexpr int kStandardStreams = 3;

/// Almost every real call on it fails with `EBADF`.
int placeholder = -1;

// It comes before the process has a second thread, when growing the real table is still cheap.
[[gnu::constructor]] void reserveFreeNumbers() {
  const OutsideTest outside;
  const int root = open("/", O_PATH | O_CLOEXEC);
  placeholder = fcntl(root, F_DUPFD_CLOEXEC, kDescriptors);
  ::close(root);
  int number = 0;
  while (number >= 0 && number < kDescriptors) number = fcntl(placeholder, F_DUPFD_CLOEXEC, kStandardStreams);
  ::close(number);
}

std::uintptr_t slotOf(int number) { return wordIn(Table::Descriptors, number); }
Value encode(Descriptor descriptor) { return descriptor.packed(); }

Descriptor decode(Value value) {
  const auto descriptor = Descriptor::unpack(value);
  return descriptor.kind == Kind::Changing ? Descriptor{} : descriptor;
}

/// `expected` names the call, for a story.
Operation onSlot(int number, Blob call, Transition transition, Value operand = 0) {
  return updating(slotOf(number), transition, operand, call.name);
}

// A real file's number is not free until the real kernel has let go of it.
Outcome vacate(const Operation& /*operation*/, Value read, std::uint32_t /*variant*/) {
  const Kind kind = decode(read).kind;
  if (kind == Kind::Closed) return {};
  return turnsTo(kind == Kind::Object ? 0 : encode({.kind = Kind::Changing}));
}

Outcome occupy(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  return read == 0 ? turnsTo(operation.operand) : Outcome{};
}

Outcome overwrite(const Operation& operation, Value read, std::uint32_t /*variant*/) {
  return Descriptor::unpack(read).kind == Kind::Changing ? Outcome{} : turnsTo(operation.operand);
}

}  // namespace

Descriptor Descriptor::of(Kind kind, ObjectId object, int flags) {
  return {kind, (flags & O_CLOEXEC) != 0, (flags & O_NONBLOCK) != 0, object};
}

// A native run may have put descriptors of its own in the reserved numbers.
bool isModelled(int number) {
  if (number < kStandardStreams || number >= kDescriptors) return false;
  static const auto reserved = [] {
    const OutsideTest outside;
    const int error = errno;
    std::bitset<kDescriptors> numbers;
    for (int each = kStandardStreams; each < kDescriptors && !usesRealKernel(); ++each) {
      const int flags = fcntl(each, F_GETFL);
      numbers[each] = flags < 0 || (flags & O_PATH) != 0;
      if (flags < 0) reserveNumber(each);
    }
    errno = error;
    return numbers;
  }();
  return reserved[number];
}

void reserveNumber(int number) {
  const OutsideTest outside;
  dup3(placeholder, number, O_CLOEXEC);
}

void replaceDescriptor(int number, Descriptor before, Descriptor after) {
  const auto transition = [](const Operation& operation, Value read, std::uint32_t) {
    const auto now = Descriptor::unpack(read);
    const auto next = Descriptor::unpack(operation.operand);
    const bool same = now.kind == Kind::Changing || (now.kind == next.kind && now.object == next.object);
    return same ? turnsTo(operation.operand) : Outcome{};
  };
  if (encode(before) != encode(after)) perform(onSlot(number, {}, transition, encode(after)));
}

// What a closed object leaves in other domains comes back in the reply: its name, and connections to it.
void dropReference(ObjectId object) {
  const auto drop = [](Transaction& transaction) -> Result {
    KernelObject& self = *transaction.object();
    if (self.description.references > 1) return --self.description.references;
    self.description.readyAtClose = self.readiness(transaction.domain);
    self.description.references = 0;
    transaction.domain.wake(self.id(), 0);
    self.close(transaction);
    transaction.reply.argument = transaction.domain.objects().empty();
    return 0;
  };
  const Reply reply = submit({.procedure = drop, .object = object});
  if (!reply.address.empty()) releaseName(reply.address, object);
  for (const ObjectId orphan : List<ObjectId>{reply.data}) dropReference(orphan);
  if (reply.argument != 0) giveBackHome(object);
}

Call::Call(const char* name, std::initializer_list<std::uint64_t> arguments) : name_(Blob::of(name)) {
  for (const std::uint64_t argument : arguments) arguments_ = mix(arguments_, argument);
}

void Call::begin() {
  if (std::exchange(hasBegun_, true)) return;
  perform({.kind = OpKind::Pause, .action = Action::Kernel, .operand = arguments_}, LoopPoint::Yes);
}

Descriptor Call::lookUp(int number, LoopPoint loopPoint) {
  if (number < 0) return {};
  if (!isModelled(number)) return {.kind = isForeignOpen(number) ? Kind::Foreign : Kind::Closed};
  Operation look = loading(slotOf(number));
  look.operand = arguments_;
  look.expected = name_.name;
  return decode(perform(look, std::exchange(hasBegun_, true) ? LoopPoint::No : loopPoint).read);
}

Reply Call::submitOn(int number, Request request, Result ifReal) {
  return submitOn(number, lookUp(number), request, ifReal);
}

Reply Call::submitOn(int number, Descriptor descriptor, Request request, Result ifReal) {
  request.call = name_;
  return submitUntilOpen(number, descriptor, request, ifReal);
}

Reply Call::submitQuietlyOn(int number, Request request, Result ifReal) {
  return submitUntilOpen(number, lookUp(number), request, ifReal);
}

Reply Call::submitUntilOpen(int number, Descriptor descriptor, Request request, Result ifReal) {
  for (; descriptor.kind == Kind::Object; descriptor = lookUp(number)) {
    request.object = object_ = descriptor.object;
    request.expectsToWait = !descriptor.seemsNonBlocking;
    if (const Reply reply = submit(request); reply.status == Reply::Status::Done) return reply;
  }
  if (descriptor.kind == Kind::Foreign) checkForeign(number, name_);
  return {.result = descriptor.isReal() ? ifReal : -EBADF};
}

int Call::install(Descriptor descriptor, int lowest) const {
  for (int number = lowest; number < kDescriptors; ++number) {
    if (!isModelled(number)) continue;
    if (perform(onSlot(number, name_, occupy, encode(descriptor))).wrote()) return number;
  }
  refuse(fmt::format("{} needs a descriptor above {}: close some, or make the test smaller", name_.bytes(),
                     kDescriptors - 1));
}

int Call::create(Request request, int flags) {
  request.object = object_ = makeHome();
  request.flags = flags & O_NONBLOCK;
  request.needsObject = false;
  submit(request);
  return install(Descriptor::of(Kind::Object, object_, flags));
}

void Call::createPair(Request request, int flags, int* numbers) {
  const int first = create(request, flags);
  const int second = install(Descriptor::of(Kind::Object, siblingOf(object_), flags), first + 1);
  copyOut(numbers, first);
  copyOut(numbers + 1, second);
}

Result Call::close(int number) {
  if (!isModelled(number)) return closeForeign(number);
  const Descriptor descriptor = decode(perform(onSlot(number, name_, vacate)).read);
  if (descriptor.kind == Kind::Closed) return -EBADF;
  if (descriptor.kind == Kind::Object) return dropReference(descriptor.object), 0;
  closeRealFile(number);
  return 0;
}

/// Adds a reference, if the descriptor is of an object.
Result Call::share(int number, Descriptor& descriptor) {
  const auto add = [](Transaction& transaction) -> Result {
    ++transaction.object()->description.references;
    return 0;
  };
  do {
    descriptor = lookUp(number);
  } while (descriptor.kind == Kind::Object &&
           submit({.procedure = add, .object = descriptor.object}).status == Reply::Status::Closed);
  return descriptor.kind == Kind::Closed ? -EBADF : 0;
}

Result Call::duplicate(int number, int lowest, bool closesOnExec) {
  Descriptor descriptor;
  if (const Result error = share(number, descriptor)) return error;
  descriptor.closesOnExec = closesOnExec;
  if (descriptor.kind == Kind::Object) return install(descriptor, lowest);
  return openRealFile(
      *this, closesOnExec ? O_CLOEXEC : 0, [&] { return dup(number); }, lowest);
}

Result Call::duplicateTo(int number, int target, bool closesOnExec) {
  Descriptor descriptor;
  if (target < 0) return -EBADF;
  if (const Result error = share(number, descriptor)) return error;
  if (!isModelled(target)) {
    if (descriptor.kind == Kind::Object || target >= kStandardStreams) {
      refuse(
          fmt::format("{} to descriptor {} is not modelled, since code without hooks may use it: "
                      "use a number that dup gives",
                      name_.bytes(), target));
    }
    return redirect(target, number);
  }
  descriptor.closesOnExec = closesOnExec;
  if (descriptor.isReal()) descriptor.kind = Kind::RealFile;
  const Performed performed = perform(onSlot(target, name_, overwrite, encode(descriptor)));
  const Descriptor replaced = performed.wrote() ? decode(performed.read) : descriptor;
  if (performed.wrote() && (descriptor.isReal() || replaced.isReal())) {
    replaceRealFile(target, descriptor.isReal() ? number : -1);
  }
  if (replaced.kind == Kind::Object) dropReference(replaced.object);
  return performed.wrote() ? target : -EBUSY;
}

}  // namespace heddle::kernel
