// Spells the way from a variable to some bytes as the user would, hiding the standard library's insides.
#pragma once

#include <string>
#include <string_view>

#include "explorer/symbols/types.hpp"

namespace heddle::symbols {

class Path {
 public:
  /// Without a name, the path is relative to some object that the user has no name for.
  Path() = default;
  explicit Path(std::string_view variable) : expression_(variable), isNamed_(!variable.empty()) {}

  bool isNamed() const { return isNamed_; }
  /// Whether it only says which library object owns the bytes.
  bool isVague() const { return part_ == kContents; }
  /// Whether it leads through a lock's guard, whose name is a poor one for the lock.
  bool isThroughGuard() const { return isThroughGuard_; }

  /// `unnamed` describes the object at which a path without a name starts.
  std::string text(const std::string& unnamed = {}) const;
  /// `&nodes[1]`, and `job` rather than `&*job`.
  std::string addressText(const std::string& unnamed = {}) const;

  /// Steps into the smallest part of `type` that holds `size` bytes at `offset`, and returns it, with
  /// `offset` made relative to it. With `outermost`, stops at the first part that those bytes fill.
  const Type& descend(const Type& type, std::size_t& offset, std::size_t size, bool outermost = false);
  /// Steps through the pointer at which the path ends to one of the objects that it points at.
  void follow(const Type& pointer, const Type& pointee, bool isArray, std::size_t index);
  /// Steps through that pointer to all of its block.
  void followToContents();
  /// Ends the path some bytes into a part that the user can name.
  void endAt(std::size_t offset) { excess_ = isHidden_ ? 0 : offset; }

 private:
  enum class Wrapper : std::uint8_t { None, Pointer, Reference, Sequence, Array, Future };
  static constexpr std::string_view kContents = "contents";

  static Wrapper wrapperOf(const Type& type);
  void enter(const Type& record, const Member& member);
  void append(const std::string& suffix);
  void dereference();
  /// Makes `expression_` alone denote the object, for an operator to be applied.
  void settle();

  std::string expression_;
  bool isNamed_ = false;
  bool isThroughGuard_ = false;
  bool isPointee_ = false;  ///< The object is `*expression_`.
  std::string_view part_;   ///< The object is this part of that, as in "use count of job".
  std::size_t excess_ = 0;
  bool isHidden_ = false;            ///< The last step was into a member that the user cannot name.
  Wrapper wrapper_ = Wrapper::None;  ///< The library type that the user sees around it.
};

}  // namespace heddle::symbols
