// One atomic step of a call: a pure function from a request and a domain to a reply and the next domain.
#pragma once

#include "runtime/kernel/domain.hpp"

namespace heddle::kernel {

/// Held as an offset, which is the same in every process.
class Procedure {
 public:
  using Function = Result (*)(Transaction&);

  Procedure() = default;
  template <std::convertible_to<Function> Body>
  Procedure(Body body) : offset_(offsetOf(body)) {}
  Result operator()(Transaction& transaction) const;

 private:
  static std::uintptr_t offsetOf(Function function);
  std::uintptr_t offset_ = 0;
};

inline constexpr Nanoseconds kForever = -1;
/// As the object's `O_NONBLOCK` and time limit say.
inline constexpr Nanoseconds kAsDescribed = -2;

struct TimerReading {
  ObjectId timer;
  Nanoseconds time;
};

/// One descriptor of a `poll`. What is no object has its `found` from the start.
struct Watch {
  ObjectId object = 0;
  Events events = 0;
  Events found = 0;
};

struct Request {
  Procedure procedure;
  Blob call;  ///< Its name. A story leaves out a request that has none.
  ObjectId object = 0;
  std::uint64_t size = 0;
  std::uint64_t flags = 0;
  std::uint64_t argument = 0;
  Blob data;
  Blob address;
  List<Watch> watches;
  Nanoseconds timeout = 0;  ///< How long it waits while the procedure returns `-EAGAIN`.
  Events awaited = 0;       ///< Of the object, by a call that waits or that time may affect.
  bool needsObject = true;
  bool outlivesObject = false;  ///< It is not made through a descriptor, and sees to a closed object itself.
  bool isSocketCall = false;
  bool expectsToWait = true;  ///< Only a hint, for `kAsDescribed`.

  // The caller's, filled in by `submit` for a call that waits.
  std::uint64_t thread = 0;
  Nanoseconds now = 0;
  Nanoseconds patience = 0;    ///< It waits that long only once nothing else can run.
  Nanoseconds patientFor = 0;  ///< The host will end the wait after this time, in that case.
  List<TimerReading> readings;
};

struct Reply {
  enum class Status : std::uint8_t {
    Done,
    Moved,     ///< The objects are in another domain by now.
    Closed,    ///< The object was closed before the call can have begun to wait.
    MustWait,  ///< The operation was not one that can block, or not one that ends after `elapsed`.
  };

  Result result = 0;
  Blob data;
  Blob address;
  std::uint64_t argument = 0;
  Status status = Status::Done;
  bool mayWait = false;        ///< The call is a blocking one.
  bool outlivedClose = false;  ///< It was waiting when its object was closed.
  bool timerRuns = false;
  Nanoseconds elapsed = 0;
  List<TimerReading> readings;
};

struct Transaction {
  Domain domain;
  const Request& request;
  Nanoseconds time = 0;   ///< At which it takes place.
  std::uint32_t cut = 0;  ///< Which short transfer it makes, from 1.
  std::uint32_t cuts = 0;
  Reply reply;

  /// Null if the request's object is of another kind.
  template <typename Kind = KernelObject>
  [[nodiscard]] Kind* object() const {
    return domain.find<Kind>(request.object);
  }
  /// How many of `count` bytes a transfer moves that may be short: all, or else one, half, or all but one.
  std::size_t shorten(std::size_t count);
};

struct Variant {
  Outcome outcome;
  Reply reply;
};

/// The value of a location whose domain has been moved.
inline constexpr Value kMoved = 1;

/// The request must have been interned by `blobOf`.
Operation transacting(std::uint64_t home, Blob request, bool blocking);
bool isTransaction(const Operation& operation);
const Variant& variantOf(const Operation& transaction, Value read, std::uint32_t variant);

}  // namespace heddle::kernel
