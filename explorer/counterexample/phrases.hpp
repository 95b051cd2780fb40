// The little grammar that stories and causes need.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heddle {

struct Verb {
  std::string_view present;
  std::string_view past;
  std::string_view participle;

  bool operator==(const Verb&) const = default;
};

inline constexpr Verb kReads{"reads", "read", "read"};
inline constexpr Verb kWrites{"writes", "wrote", "written"};
inline constexpr Verb kUpdates{"updates", "updated", "updated"};
inline constexpr Verb kUses{"uses", "used", "used"};
inline constexpr Verb kFrees{"frees", "freed", "freed"};

/// What a thread did, as in "wrote stopping_". Without a verb it says nothing.
struct Phrase {
  Verb verb;
  std::string object;

  explicit operator bool() const { return !verb.past.empty(); }
  bool operator==(const Phrase&) const = default;
};

/// "a", "a and b", "a, b and c".
template <typename Text>
std::string listed(const std::vector<Text>& items, std::string_view conjunction = "and") {
  std::string text;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (index != 0) text += index + 1 < items.size() ? ", " : " " + std::string(conjunction) + " ";
    text += items[index];
  }
  return text;
}

}  // namespace heddle
