// What the hooks and a few library functions do with their arguments.
#pragma once

#include <string_view>
#include <unordered_map>

#include "runtime/arch/x86_64/dead_values/instruction.hpp"

namespace heddle::dead_values {

/// An operation that writes nothing, or nothing unless it succeeds.
enum class Trial : std::uint8_t {
  None,
  Load,
  TrueOnSuccess,
  ZeroOnSuccess,
  EqualOnSuccess,  ///< Returns the value that its caller expected.
};

/// In the table of calls: its letters or `-`, then its size, then flags such as `+delays`.
struct KnownCall {
  /// A letter for each argument register:
  ///   v  a value, or an address that may be kept or used in any way;
  ///   a  an address whose memory is not looked at;
  ///   r  an address whose memory may be read and written during the call;
  ///   w  an address whose memory is overwritten;
  ///   n  the size of that memory.
  std::string_view arguments;
  int size = 0;  ///< Unless an argument gives it.
  bool returnsFirstArgument = false;
  bool neverReturns = false;
  bool returnsTwice = false;
  /// It does nothing but pass time, and look at what its arguments point to.
  bool onlyDelays = false;
  bool checksRead = false;
  bool isRetried = false;  ///< Callers repeat it after a signal, and the model has none.
  bool returnsErrnoAddress = false;
  Trial trial = Trial::None;
};

class KnownCalls {
 public:
  KnownCalls();
  /// Null for any other function.
  [[nodiscard]] const KnownCall* find(Address target) const;

 private:
  void add(const std::string& name, const KnownCall& call);
  std::unordered_map<Address, KnownCall> calls_;
};

}  // namespace heddle::dead_values
