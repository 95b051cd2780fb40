// Writes an object of the test's as a value, with what its containers hold.
#pragma once

#include "explorer/symbols/value_printer.hpp"

namespace heddle::symbols {

/// Knows libstdc++'s containers by the names of their members. It reads only memory that is vouched for, so
/// an object may be in any state.
class ObjectPrinter {
 public:
  ObjectPrinter(CodeIndex& code, Types& types, ValuePrinter& scalars, const ObjectSource& source)
      : code_(code), types_(types), scalars_(scalars), source_(source) {}

  std::string print(const TypedAddress& object);
  /// With those of its bases, and without the simulator's own.
  std::vector<Field> fieldsOf(const TypedAddress& object);

 private:
  using Elements = std::vector<std::uintptr_t>;

  std::string printRecord(const TypedAddress& object);
  std::optional<std::string> printLibraryObject(const TypedAddress& object);
  std::string printList(const Type& element, const Elements& elements, std::size_t count, bool isMap = false);
  std::string printContiguous(const Type& element, std::uintptr_t begin, std::uintptr_t end);
  std::string printText(std::uintptr_t begin, std::size_t size);
  std::string printBits(const TypedAddress& vector);
  std::string printDeque(const TypedAddress& deque);
  std::string printTree(const TypedAddress& tree, bool isMap);
  std::string printChain(const Type& element, std::uintptr_t first, std::uintptr_t end, std::size_t linkBytes,
                         bool isMap);
  std::string printVariant(const TypedAddress& variant);
  std::string printDuration(const TypedAddress& duration);

  const Type& templateArgument(const Type& type, std::size_t index);
  [[nodiscard]] bool isSimulators(const Type& type, std::string_view name) const;
  /// 0 if it can't be read.
  [[nodiscard]] std::uintptr_t wordAt(std::uintptr_t address,
                                      std::size_t size = sizeof(std::uintptr_t)) const;

  CodeIndex& code_;
  Types& types_;
  ValuePrinter& scalars_;
  const ObjectSource& source_;
  std::size_t depth_ = 0;
};

}  // namespace heddle::symbols
