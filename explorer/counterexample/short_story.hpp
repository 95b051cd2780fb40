// The story that a report shows by default.
#pragma once

#include "explorer/counterexample/story.hpp"

namespace heddle {

/// Folds each call into a library, and each run of equal steps, into one row. If many rows remain, it keeps
/// those that are decisive, notable or fail, and what leads to them.
class ShortStory {
 public:
  explicit ShortStory(const Story& story);

  /// Without the turns that show no row.
  [[nodiscard]] std::vector<StoryTurn> turns() const;
  [[nodiscard]] std::uint32_t foldedSteps() const;
  /// The turn in one line, for a script's comment.
  [[nodiscard]] std::string summary(std::size_t turn) const;

 private:
  struct Row {
    std::size_t first = 0;  ///< Its deeds.
    std::size_t end = 0;
    StoryStep step;
    bool isEssential = false;
    bool isShown = true;
  };

  void addCall(std::size_t first, std::size_t end);
  void addRow(std::size_t first, std::size_t end, std::string text);
  [[nodiscard]] std::size_t turnOf(const Row& row) const { return story_.deeds[row.first].turn; }
  [[nodiscard]] bool isRelated(const Row& row, const Row& essential) const;
  void select();

  const Story& story_;
  std::vector<Row> rows_;
};

}  // namespace heddle
