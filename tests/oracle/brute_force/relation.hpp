// Binary relations over at most 64 events, with the operators in which memory models are written.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace oracle {

inline constexpr int kMaxEvents = 64;

using EventSet = std::uint64_t;
constexpr EventSet only(int event) { return EventSet{1} << event; }

class Relation {
 public:
  template <typename Row>
  static Relation byRow(int size, Row row) {
    Relation relation(size);
    for (int a = 0; a < size; ++a) relation.rows_[a] = row(a);
    return relation;
  }
  /// `[set]`
  static Relation identity(int size, EventSet set) {
    return byRow(size, [&](int a) { return set & only(a); });
  }
  static Relation product(int size, EventSet from, EventSet to) {
    return byRow(size, [&](int a) { return (from & only(a)) != 0 ? to : 0; });
  }

  Relation operator|(const Relation& other) const {
    return byRow(size_, [&](int a) { return rows_[a] | other.rows_[a]; });
  }
  Relation operator&(const Relation& other) const {
    return byRow(size_, [&](int a) { return rows_[a] & other.rows_[a]; });
  }
  Relation operator-(const Relation& other) const {
    return byRow(size_, [&](int a) { return rows_[a] & ~other.rows_[a]; });
  }
  /// Composition, which papers write `;`.
  Relation operator*(const Relation& other) const {
    return byRow(size_, [&](int a) {
      EventSet row = 0;
      for (EventSet via = rows_[a]; via != 0; via &= via - 1) row |= other.rows_[std::countr_zero(via)];
      return row;
    });
  }
  /// Those of its pairs for which `related(a, b)`.
  template <typename Related>
  [[nodiscard]] Relation where(Related related) const {
    return byRow(size_, [&](int a) {
      EventSet row = 0;
      for (EventSet rest = rows_[a]; rest != 0; rest &= rest - 1)
        row |= related(a, std::countr_zero(rest)) ? rest & -rest : 0;
      return row;
    });
  }
  [[nodiscard]] Relation inverse() const {
    Relation inverted = product(size_, 0, 0);
    for (int a = 0; a < size_; ++a) {
      for (EventSet rest = rows_[a]; rest != 0; rest &= rest - 1)
        inverted.rows_[std::countr_zero(rest)] |= only(a);
    }
    return inverted;
  }
  /// The reflexive closure.
  [[nodiscard]] Relation maybe() const {
    return byRow(size_, [&](int a) { return rows_[a] | only(a); });
  }
  /// The transitive closure.
  [[nodiscard]] Relation plus() const {
    Relation closure = byRow(size_, [&](int a) { return rows_[a]; });
    for (int via = 0; via < size_; ++via) {
      const EventSet onward = closure.rows_[via];
      if (onward == 0) continue;
      for (int a = 0; a < size_; ++a) closure.rows_[a] |= onward & -(closure.rows_[a] >> via & 1);
    }
    return closure;
  }

  [[nodiscard]] bool has(int a, int b) const { return (rows_[a] & only(b)) != 0; }
  [[nodiscard]] bool irreflexive() const {
    for (int a = 0; a < size_; ++a) {
      if (has(a, a)) return false;
    }
    return true;
  }
  [[nodiscard]] bool acyclic() const { return plus().irreflexive(); }

 private:
  explicit Relation(int size) : size_(size) {}

  int size_;
  std::array<EventSet, kMaxEvents> rows_;  ///< Only the first `size_` are set.
};

}  // namespace oracle
