#pragma once

#include "explorer/coordinator/stop.hpp"
#include "explorer/coordinator/stored.hpp"

namespace heddle {

/// The state of every test's search, kept in a file if there is a path.
class CheckpointFile {
 public:
  /// Resumes from the file if there is one. Throws `CheckError` if that is not a whole checkpoint of the same
  /// search, and `std::system_error` if it can't be read or written; either way it is left as it was.
  CheckpointFile(std::string path, Checkpoint fresh);

  [[nodiscard]] bool resumed() const { return resumed_; }
  TestState& search(const std::string& test);

  /// Every few seconds, or more rarely if saving is slow.
  void saveIfDue();
  /// Saves, or removes the file if every search is over. Returns whether it is kept.
  bool close();

 private:
  void save();

  std::string path_;
  Checkpoint checkpoint_;
  bool resumed_ = false;
  double nextSave_ = 0;
};

}  // namespace heddle
