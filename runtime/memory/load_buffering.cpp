#include "runtime/memory/load_buffering.hpp"

#include <bit>

#include "runtime/machine/machine.hpp"
#include "runtime/machine/notices.hpp"

namespace heddle {
namespace {

/// No checkpoint restores it: what several executions add up to can only make the caveat more likely.
class LoadBuffering {
 public:
  void add(const Thread& thread, const Operation& operation, LocationId location, bool wrote) {
    if (isNoted_ || operation.action > Action::CompareExchange) return;
    const std::uint64_t self = std::uint64_t{1} << thread.token % 64;
    if (location >= users_.size()) {
      const OutsideTest outside;
      users_.resize(location + 1);
    }
    Users& users = users_[location];
    LastRead& last = lastReads_[thread.token % 64];
    const bool reads = operation.kind != OpKind::Store;
    const Order readOrder =
        wrote || operation.kind == OpKind::Load ? operation.order : operation.failureOrder;
    std::uint64_t& readers = acquires(readOrder) ? users.readers : users.relaxedReaders;
    std::uint64_t& writers = releases(operation.order) ? users.writers : users.relaxedWriters;
    const bool followsRead =
        wrote && last.location != 0 && last.location != location && last.events < thread.events;
    if (reads) last = {location, thread.events};
    if ((!reads || (readers & self) != 0) && (!wrote || (writers & self) != 0) &&
        followsRead <= writesAfterRead_)
      return;
    if (reads) readers |= self, users.readers |= self;
    if (wrote) writers |= self, users.writers |= self;
    writesAfterRead_ |= followsRead;
    addEdges(location, amongOthers(users.readers, users.relaxedWriters) |
                           amongOthers(users.relaxedReaders, users.writers));
    isNoted_ = hasTwoEdges_ && writesAfterRead_;
    if (isNoted_)
      noteCaveat(
          "no relaxed load was delayed past a later store, as it may be on ARM and POWER (load buffering)");
  }

 private:
  /// Each has a bit for a thread.
  struct Users {
    std::uint64_t readers = 0, relaxedReaders = 0, writers = 0, relaxedWriters = 0;
  };
  struct LastRead {
    LocationId location;
    std::uint32_t events;
  };

  /// The readers that may read from a thread other than themselves.
  static std::uint64_t amongOthers(std::uint64_t readers, std::uint64_t writers) {
    return writers == 0 ? 0 : std::has_single_bit(writers) ? readers & ~writers : readers;
  }

  void addEdges(LocationId location, std::uint64_t readers) {
    if (readers == 0) return;
    hasSeveralLocations_ |= weakLocation_ != 0 && weakLocation_ != location;
    weakLocation_ = location;
    weakReaders_ |= readers;
    hasTwoEdges_ = hasSeveralLocations_ && !std::has_single_bit(weakReaders_);
  }

  std::vector<Users> users_;
  std::array<LastRead, 64> lastReads_{};
  LocationId weakLocation_ = 0;
  std::uint64_t weakReaders_ = 0;
  bool hasSeveralLocations_ = false;
  bool hasTwoEdges_ = false;
  bool writesAfterRead_ = false;
  bool isNoted_ = false;
} loadBuffering;

}  // namespace

void watchForLoadBuffering(const Operation& operation, LocationId location, bool wrote) {
  if (machine.options.settings.model == Model::Rc11) loadBuffering.add(*running, operation, location, wrote);
}

}  // namespace heddle
