// The descriptor table: a location for each number, so that calls on different numbers commute.
//
// The numbers below `kDescriptors` that are free when the process starts are the model's, and the real kernel
// is kept from giving them out. Any other is foreign: a standard stream, a `FILE`'s, or one of Heddle's.
#pragma once

#include <initializer_list>

#include "runtime/kernel/transaction.hpp"
#include "runtime/machine/fiber.hpp"

namespace heddle::kernel {

inline constexpr int kDescriptors = 128;

struct Descriptor {
  enum class Kind : std::uint8_t { Closed, Object, RealFile, Changing, Foreign };

  Kind kind = Kind::Closed;
  bool closesOnExec = false;
  bool seemsNonBlocking = false;  ///< A hint: a duplicate may have changed the object.
  ObjectId object = 0;

  /// As the value of its location.
  [[nodiscard]] Value packed() const {
    return object << 8 | Value{seemsNonBlocking} << 5 | Value{closesOnExec} << 4 | static_cast<Value>(kind);
  }
  static Descriptor unpack(Value value) {
    return {static_cast<Kind>(value & 15), (value >> 4 & 1) != 0, (value >> 5 & 1) != 0, value >> 8};
  }
  /// From the `O_CLOEXEC` and `O_NONBLOCK` among `flags`.
  static Descriptor of(Kind kind, ObjectId object, int flags);
  [[nodiscard]] bool isReal() const { return kind == Kind::RealFile || kind == Kind::Foreign; }
};

/// One call of the test's. Its first look at the table is where a loop is compared with its last iteration.
class Call {
 public:
  /// `arguments` are those that its caller passes in registers, and need not keep.
  explicit Call(const char* name, std::initializer_list<std::uint64_t> arguments = {});

  [[nodiscard]] Blob name() const { return name_; }
  /// Stands in for that look, if there has been none.
  void begin();
  /// Never `Changing`.
  Descriptor lookUp(int number, LoopPoint loopPoint = LoopPoint::Yes);
  /// Submits the request on the descriptor's object. If that has just been closed, the call starts again, on
  /// whatever has the number now. `ifReal` is its result on a real file.
  Reply submitOn(int number, Request request, Result ifReal);
  Reply submitOn(int number, Descriptor descriptor, Request request, Result ifReal);
  /// The same, for a request that a story leaves out.
  Reply submitQuietlyOn(int number, Request request, Result ifReal);
  /// The one that the last `submitOn` used.
  [[nodiscard]] ObjectId object() const { return object_; }

  /// Gives the descriptor the lowest free number from `lowest` on.
  int install(Descriptor descriptor, int lowest = 0) const;
  /// Runs `request` on a new home, and installs the object that it makes there.
  int create(Request request, int flags);
  /// The same, for both objects of the home.
  void createPair(Request request, int flags, int* numbers);

  Result close(int number);
  Result duplicate(int number, int lowest, bool closesOnExec);
  Result duplicateTo(int number, int target, bool closesOnExec);

 private:
  Reply submitUntilOpen(int number, Descriptor descriptor, Request request, Result ifReal);
  Result share(int number, Descriptor& descriptor);

  Blob name_;
  Value arguments_ = 0;
  bool hasBegun_ = false;
  ObjectId object_ = 0;
};

bool isModelled(int number);
/// Does nothing if the number has another descriptor by now.
void replaceDescriptor(int number, Descriptor before, Descriptor after);
/// Takes back what made the object stay open.
void dropReference(ObjectId object);
/// Has the real kernel hold the number for the model again.
void reserveNumber(int number);

}  // namespace heddle::kernel
