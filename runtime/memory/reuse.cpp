#include "runtime/memory/reuse.hpp"

#include <algorithm>

#include "runtime/machine/fiber.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/machine/regions.hpp"
#include "runtime/memory/locations.hpp"

namespace heddle {
namespace {

/// Virtual locations that no object of the test's can have: the budget, then each kind's offers.
constexpr std::uintptr_t kSpentOffers = kVirtualBit | std::uintptr_t{1} << 61;
constexpr std::uintptr_t kHandleKind = 1;

std::uintptr_t kindOfBlock(std::size_t size) {
  return kHandleKind + 1 + alignUp(size, ShadowPage::kGranuleBytes) / ShadowPage::kGranuleBytes;
}

Operation reuseOperation(OpKind kind, Order order, std::uintptr_t address) {
  return {
      .kind = kind, .order = order, .fresh = true, .action = Action::Internal, .size = 8, .address = address};
}

std::uintptr_t offerSlot(std::uintptr_t kind, Value ticket) {
  return kSpentOffers + 8 * (kind * machine.options.settings.reuse + ticket);
}

bool choosesReuse() {
  const auto either = [](const Operation&, Value, std::uint32_t) { return Outcome{.variants = 2}; };
  const Operation choice{.kind = OpKind::Choose,
                         .continuesStep = true,
                         .action = Action::Choice,
                         .operand = 2,
                         .transition = either};
  return perform(choice).variant != 0;
}

void offerForReuse(std::uintptr_t kind, std::uintptr_t address) {
  const Value budget = machine.options.settings.reuse;
  if (perform(reuseOperation(OpKind::Load, Order::Relaxed, kSpentOffers)).read == budget || !choosesReuse())
    return;
  Operation spending = reuseOperation(OpKind::Update, Order::Relaxed, kSpentOffers);
  spending.operand = budget;
  spending.transition = [](const Operation& operation, Value spent, std::uint32_t) {
    return spent < operation.operand ? Outcome{.written = spent + 1, .effect = Effect::Writes} : Outcome{};
  };
  const Performed ticket = perform(spending);
  if (!ticket.wrote()) return;
  Operation offering = reuseOperation(OpKind::Store, Order::Release, offerSlot(kind, ticket.read));
  offering.operand = address;
  perform(offering);
}

std::uintptr_t takeOffer(std::uintptr_t kind) {
  for (Value ticket = 0; ticket < machine.options.settings.reuse; ++ticket) {
    const std::uintptr_t slot = offerSlot(kind, ticket);
    if (perform(reuseOperation(OpKind::Load, Order::Relaxed, slot)).read == 0 || !choosesReuse()) continue;
    Operation taking = reuseOperation(OpKind::Update, Order::Acquire, slot);
    taking.transition = [](const Operation&, Value offered, std::uint32_t) {
      return Outcome{.effect = offered != 0 ? Effect::Writes : Effect::Reads};
    };
    if (const Value taken = perform(taking).read) return taken;
  }
  return 0;
}

/// What the root gives up before it has started a thread is not reused.
bool isInReach() { return machine.program.threads > 1 && running->quiet == 0 && !inRule(); }

// For the caveats. Each is journaled.
enum BlockHistory : std::uint64_t { kAllocated = 1, kAllocatedAgain = 2, kFreed = 4 };
std::array<std::uint64_t, 1024> blockHistories{};
std::uint64_t hasJoined = 0;

/// By the thread's token. Journaled.
struct Identity {
  std::uint64_t handle;  ///< 0 for its own.
  std::uint64_t heir;    ///< The token of the thread that has its own now, or 0.
  std::uint64_t followsJoin;
};
std::array<Identity, std::size_t{1} << 15> identities{};

bool notedAddresses = false;

void addToHistory(std::size_t size, BlockHistory event) {
  if (notedAddresses) return;
  std::uint64_t& history = blockHistories[kindOfBlock(size) % blockHistories.size()];
  // Another thread's allocation might as well have come after this release.
  const auto isOther = [](const Thread& thread) { return &thread != running; };
  notedAddresses = event == kAllocated
                       ? (history & kFreed) != 0
                       : (history & kAllocatedAgain) != 0 && findLiveThread(isOther) != nullptr;
  if (notedAddresses)
    noteCaveat("no freed address was used again: --reuse 1 finds ABA through the allocator");
  setJournaled(&history, history | event | (event == kAllocated && history != 0 ? kAllocatedAgain : event));
}

}  // namespace

void offerAddress(Range block) {
  if (!isInReach()) return;
  if (machine.options.settings.reuse == 0) return addToHistory(block.size(), kFreed);
  offerForReuse(kindOfBlock(block.size()), block.begin);
}

std::uintptr_t takeAddress(std::size_t size) {
  if (!isInReach() || size > running->heap.size()) return 0;
  if (machine.options.settings.reuse == 0) addToHistory(size, kAllocated);
  return takeOffer(kindOfBlock(size));
}

void offerHandle(const Thread& joined) {
  if (machine.options.settings.reuse != 0 && isInReach()) return offerForReuse(kHandleKind, handleOf(joined));
  if (hasJoined == 0) setJournaled(&hasJoined, 1);
}

std::uintptr_t takeHandle() { return isInReach() ? takeOffer(kHandleKind) : 0; }

void giveHandle(const Thread& child, std::uintptr_t taken) {
  if (hasJoined != 0) setJournaled(&identities[child.token].followsJoin, 1);
  if (taken == 0) return;
  setJournaled(&identities[child.token].handle, taken);
  setJournaled(&identities[threadWithHandle(taken)->token].heir, child.token);
}

std::uintptr_t handleOf(const Thread& thread) {
  const std::uintptr_t taken = identities[thread.token].handle;
  return taken != 0 ? taken : thread.threadPointer;
}

Thread* holderOf(std::uintptr_t handle) {
  Thread* first = threadWithHandle(handle);
  const std::uint64_t heir = first != nullptr ? identities[first->token].heir : 0;
  return heir != 0 ? threadWithToken(static_cast<std::uint32_t>(heir)) : first;
}

void noteHandleRead() {
  if (identities[running->token].followsJoin != 0 && machine.options.settings.reuse == 0)
    noteCaveat("no thread got the id of one that had been joined: --reuse 1 tries that");
}

}  // namespace heddle
