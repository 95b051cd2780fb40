#include "runtime/memory/access_faults.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <locale>
#include <set>

#include "runtime/machine/modules.hpp"
#include "runtime/memory/access_records.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/memory/suppressions.hpp"
#include "runtime/scripted/explicit_steps.hpp"

namespace heddle {
namespace {

const char* deed(bool writes, bool atomic) {
  if (atomic) return writes ? "atomic write" : "atomic read";
  return writes ? "write" : "read";
}

const char* deed(const AccessRecord& record) {
  return record.boundary == Boundary::Allocation ? "allocation" : deed(record.writes, record.atomic);
}

std::set<std::uintptr_t> assemblySites;

bool isAssembly(const AccessRecord& record) {
  const auto trace = static_cast<std::uint32_t>(record.origin);
  return assemblySites.contains((record.origin & kTraceBit) != 0 ? traces[trace + 1] : record.origin);
}

Remark remarkOn(const AccessRecord& record, const std::string& text) {
  return {text, stackOf(record), record.thread, record.atomic ? record.epoch + 1 : record.epoch};
}

Fault faultBefore(const char* message, const char* end, std::uintptr_t word, const AccessRecord& use) {
  return {.kind = ViolationKind::UseAfterFree,
          .message = message,
          .address = word + static_cast<unsigned>(__builtin_ctz(use.bytes)),
          .size = static_cast<std::size_t>(__builtin_popcount(use.bytes)),
          .remarks = {
              remarkOn(use, fmt::format("this {} by {{thread}} does not happen before {}", deed(use), end))}};
}

/// `narrow` and `widen`, which std::regex and streams call, fill tables in their facet with no lock.
struct CtypeCaches : std::ctype<char> {
  static bool contain(std::uintptr_t address) {
    const OutsideTest outside;
    // The test's library is not Heddle's own copy. Its classic facet is found by its virtual table.
    const std::uintptr_t table = addressOf(dlsym(RTLD_DEFAULT, "_ZTVSt5ctypeIcE")) + 2 * sizeof(void*);
    const Range caches{offsetof(CtypeCaches, _M_widen_ok), offsetof(CtypeCaches, _M_narrow_ok) + 1};
    for (std::uintptr_t facet = alignDown(address - caches.begin, 8);
         address - facet < caches.end && modules.cppLibrary.contains(facet); facet -= 8) {
      if (wordAt(facet) == table) return true;
    }
    return false;
  }
};

}  // namespace

bool isInCtypeCache(const MemoryAccess& access) {
  return access.size == 1 && modules.cppLibrary.contains(access.address) &&
         CtypeCaches::contain(access.address);
}

void noteAssemblySite(std::uintptr_t pc) {
  const OutsideTest outside;
  assemblySites.insert(pc);
}

void reportRace(const MemoryAccess& access, bool atomic, const AccessRecord& other) {
  if (other.boundary == Boundary::None && (assemblySites.contains(access.pc) || isAssembly(other))) {
    refuse(
        "threads share this memory through inline assembly or an intrinsic, whose atomicity and order are "
        "not modelled: use the __atomic builtins in its place");
  }
  if (isInCtypeCache(access)) return;
  if (machine.options.switchesExplicitly) return noteConflict(other.thread, other.epoch);
  if (other.boundary >= Boundary::ScopeEnd) reportUseAfterScope(access, atomic, &other);
  const char* own = deed(access.writes, atomic);
  if (isRaceExcused(access, other)) return;
  const std::string remark =
      other.boundary == Boundary::Allocation ? "the allocation" : fmt::format("the other {}", deed(other));
  fail({.kind = ViolationKind::DataRace,
        .message = fmt::format("{} of {{variable}} races with another thread's {}", own, deed(other)),
        .address = access.address,
        .size = access.size,
        .remarks = {remarkOn(other, remark + ", by {thread}; nothing orders the two")}});
}

void reportBarredAccess(const MemoryAccess& access, bool atomic, std::uintptr_t at) {
  const char* own = deed(access.writes, atomic);
  if (shadowPage(at).isFreed(at)) {
    fail({.kind = ViolationKind::UseAfterFree,
          .message = fmt::format("{} of {{variable}} after it was freed", own),
          .address = access.address,
          .size = access.size,
          .remarks = describeBlock(at)});
  }
  const Range block = nearestBlock(access.address);
  fail({.kind = ViolationKind::OutOfBounds,
        .message = fmt::format("{} of {} byte{} at offset {} of a heap block of {}", own, access.size,
                               access.size == 1 ? "" : "s",
                               static_cast<std::intptr_t>(access.address - block.begin), block.size()),
        .remarks = describeBlock(block.begin)});
}

void reportUseAfterThread(const MemoryAccess& access, bool atomic, const Thread& owner) {
  fail({.kind = ViolationKind::UseAfterFree,
        .message =
            fmt::format("{} of another thread's {} after that thread has ended", deed(access.writes, atomic),
                        owner.stack.contains(access.address) ? "local" : "thread-local variable"),
        .remarks = {{"it belonged to {thread}", {}, owner.id, owner.epoch}}});
}

void reportUseAfterScope(const MemoryAccess& access, bool atomic, const AccessRecord* end) {
  fail({.kind = ViolationKind::UseAfterFree,
        .message = fmt::format("{} of another thread's local after its scope has ended",
                               deed(access.writes, atomic)),
        .remarks = {
            end != nullptr
                ? remarkOn(*end, "{thread} leaves this scope without waiting for that access")
                : Remark{"{thread} left that scope before it started any thread", {}, kRootThread, 0}}});
}

void reportEarlyEnd(Boundary boundary, std::uintptr_t word, const AccessRecord& use) {
  fail(faultBefore(boundary == Boundary::ThreadEnd
                       ? "{variable} ends with its thread while another may still use it"
                       : "{variable} goes out of scope while another thread may still use it",
                   "that", word, use));
}

void reportEarlyRelease(std::uintptr_t word, const AccessRecord& use) {
  if (machine.options.switchesExplicitly) return noteConflict(use.thread, use.epoch);
  Fault fault =
      faultBefore("{variable} is freed while another thread may still use it", "the release", word, use);
  std::ranges::copy(describeBlock(word), std::back_inserter(fault.remarks));
  fail(std::move(fault));
}

}  // namespace heddle
