#include "runtime/arch/x86_64/dead_values/sections.hpp"

#include <dlfcn.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <span>

#include "runtime/vocabulary/bytes.hpp"

namespace heddle::dead_values {
namespace {

constexpr std::size_t kLargestFunction = 20'000;

/// Their hooks show all that they touch, and they throw nothing.
constexpr std::array kExact{"__tsan_*",
                            "heddle_*_scope",
                            "heddle_forget_reads",
                            "heddle_check_unlock",
                            "memcpy",
                            "memmove",
                            "memset",
                            "memcmp",
                            "bcmp",
                            "strlen",
                            "strcmp",
                            "_ZSt18_Rb_tree_??crement*",
                            "_ZSt11_Hash_bytes*"};
/// After one of these the section is over, or else its premise is broken.
constexpr std::array kLast{"pthread_*_unlock", "mtx_unlock", "__assert_fail", "abort",
                           "_ZSt21__glibcxx_assert_fail*"};
/// What C++'s mutexes do if the lock has failed, which it has not.
constexpr std::array kFailureOfLock{"_ZSt20__throw_system_errori", "pthread_rwlock_rdlock"};

bool isAmong(std::span<const char* const> patterns, const char* name) {
  return std::ranges::any_of(patterns, [&](const char* pattern) { return fnmatch(pattern, name, 0) == 0; });
}

}  // namespace

// A recursive call finds the first answer.
Sections::End Sections::endOf(Address entry, Address start) {
  const auto [known, isNew] = ends_.try_emplace(start, End::Unseen);
  return isNew ? known->second = follow(entry, start) : known->second;
}

Sections::End Sections::follow(Address entry, Address start) {
  const std::vector<Block> blocks = findBlocks(entry, known_, kLargestFunction, Exceptions::Ignored);
  const auto call = std::ranges::find(blocks, start, &Block::end);
  if (blocks.empty() || (start != entry && (call == blocks.end() || call->successors.empty())))
    return End::Unseen;
  End end = End::Unlocks;
  // Each with whether no call has come since the lock.
  std::set<std::pair<std::size_t, bool>> seen{
      {start == entry ? 0 : call->successors.front(), start != entry}};
  for (std::vector open(seen.begin(), seen.end()); !open.empty();) {
    const auto [index, followsLock] = open.back();
    open.pop_back();
    const Instruction& last = blocks[index].instructions.back();
    const bool calls = last.kind == Instruction::Kind::Call;
    const End ofCall = calls ? endOfCall(last, followsLock) : End::Returns;
    if (ofCall == End::Unseen || !hasHooks_(blocks[index].end - 1) || (!calls && last.external))
      return End::Unseen;
    if (last.kind == Instruction::Kind::Return) end = End::Returns;
    for (const std::size_t next : blocks[index].successors) {
      if (ofCall == End::Returns && seen.emplace(next, followsLock && !calls).second)
        open.emplace_back(next, followsLock && !calls);
    }
  }
  return end;
}

Sections::End Sections::endOfCall(const Instruction& call, bool followsLock) {
  if (call.target == 0) return End::Unseen;
  if (hasHooks_(call.target)) return endOf(call.target, call.target);
  Dl_info symbol;
  if (!call.external || dladdr(pointerTo(call.target), &symbol) == 0 ||
      addressOf(symbol.dli_saddr) != call.target)
    return End::Unseen;
  if (isAmong(kLast, symbol.dli_sname) || (followsLock && isAmong(kFailureOfLock, symbol.dli_sname)))
    return End::Unlocks;
  return isAmong(kExact, symbol.dli_sname) ? End::Returns : End::Unseen;
}

}  // namespace heddle::dead_values
