// Source lines, variable names and values, from the debug information of the running process.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/vocabulary/frame.hpp"
#include "runtime/vocabulary/source_line.hpp"

namespace heddle {

struct HeapBlockView {
  std::uintptr_t address = 0;
  std::size_t size = 0;
  Backtrace allocatedAt;
};

/// Where to look for a name, at the moment of the question.
struct Surroundings {
  std::span<const Backtrace> stacks;               ///< Of the live threads, the acting one first.
  std::span<const HeapBlockView> blocks;           ///< Ordered by address; freed ones included.
  std::span<const std::uintptr_t> threadPointers;  ///< The threads' FS bases; the caller's own is implied.
};

/// The name of an address that lies in no variable, heap block, module or frame.
inline constexpr std::string_view kUnknownMemory = "unknown memory";

struct Variable {
  std::string name;  ///< As the user would write it: `counter`, `queue.slots[2]`, `job->result`.
  enum class Format : std::uint8_t { Signed, Unsigned, Boolean, Floating, Pointer, Enumeration, Record };
  Format format = Format::Signed;
  const void* type = nullptr;  ///< For `Symbols::show`.
  std::uintptr_t address = 0;
};

/// A member of an object, with all that it holds.
struct Field {
  std::string name;
  std::string value;
  std::uintptr_t address = 0;
  std::size_t size = 0;
};

/// What it takes to print a simulation's objects.
class ObjectSource {
 public:
  virtual ~ObjectSource() = default;
  [[nodiscard]] virtual bool isReadable(std::uintptr_t address, std::size_t size) const = 0;
  [[nodiscard]] virtual std::string nameOfNode(int node) const = 0;
};

/// A line on a stack, which lasts as long as its `Symbols`.
struct StackLine {
  const SourceLine* where = nullptr;
  bool isUsers = false;
  bool isStandard = false;  ///< In the standard library, the compiler's headers or Heddle's.
};

/// Whether a name or a value speaks of something that the user's code can't name, such as a use count.
bool showsLibraryInsides(std::string_view text);

class Symbols {
 public:
  /// Reads nothing until it is first asked. Answers about code are cached.
  Symbols();
  ~Symbols();

  /// The lines at `pc`, innermost inlined function first.
  const std::vector<SourceLine>& linesAt(std::uintptr_t pc);

  /// The innermost line outside the standard library, the compiler's headers and Heddle; a line in the
  /// user's own files is preferred to one in another installed library. Empty if there is no line at all.
  SourceLine userLine(const Backtrace& stack);
  /// Whether both are known to be compiled from one column of one line.
  bool haveOneSource(std::uintptr_t one, std::uintptr_t other);

  /// Each line that is known, innermost first, with those of inlined calls.
  std::vector<StackLine> linesOf(const Backtrace& stack);

  /// Never empty, and never a raw address.
  Variable variableAt(std::uintptr_t address, std::size_t size, const Surroundings& surroundings);

  /// A value of that variable: `3`, `true`, `Stage::running`, `&nodes[1]`, `{slot: 1, tag: 0}`.
  std::string show(const Variable& variable, std::span<const std::byte> value,
                   const Surroundings& surroundings);

  /// Of an object whose type the parameter of the function at `witness` points at. None without debug
  /// information.
  std::vector<Field> fieldsOf(std::uintptr_t witness, std::uintptr_t address, const ObjectSource& source);
  /// The same object as a whole, without a name.
  Field objectAt(std::uintptr_t witness, std::uintptr_t address, const ObjectSource& source);

  /// Call before describing another execution. Heap blocks are numbered in order of first mention, as in
  /// `Node#2`, and keep the type with which they were last seen.
  void forgetBlocks();

  /// `symbol+offset` for an address in a global, which survives a rebuild, and its inverse.
  std::optional<std::string> globalName(std::uintptr_t address);
  std::optional<std::uintptr_t> globalAddress(const std::string& name);

 private:
  struct Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace heddle
