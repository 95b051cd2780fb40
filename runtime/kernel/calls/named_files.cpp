#include "runtime/kernel/calls/named_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "runtime/machine/checkpoints.hpp"
#include "runtime/machine/faults.hpp"
#include "runtime/machine/notices.hpp"
#include "runtime/vocabulary/shared_files.hpp"
#include "runtime/vocabulary/worker.hpp"

namespace heddle::kernel {
namespace {

constexpr off_t kLargestSavedFile = 16 << 20;

struct SavedFile {
  mode_t mode = 0;                           ///< 0 if there was none.
  std::optional<std::string> contents = "";  ///< Or the target of a link.
};

struct NamedFile {
  NamedUse uses;  ///< Over all executions, since one may read what another has left.
  bool isTemporary = false;
  bool isListed = false;
  std::optional<SavedFile> saved;  ///< As it was at the first checkpoint, if it has been changed since.
  /// The eras of checkpoints in which it was first and last opened for writing. An execution lies in one.
  std::uint64_t firstEra = 0;
  std::uint64_t lastEra = 0;
  bool isEmptiedFirst = false;  ///< In the last.

  [[nodiscard]] bool isReadBack() const { return uses.reads && uses.writes; }
};

/// A folder comes before what it holds.
std::map<std::string, NamedFile>& namedFiles() {
  static auto& files = *new std::map<std::string, NamedFile>;
  return files;
}

void putBack(const char* path, const SavedFile& saved) {
  if (S_ISDIR(saved.mode)) mkdir(path, saved.mode);
  if (S_ISLNK(saved.mode)) unlink(path), std::ignore = symlink(saved.contents->c_str(), path);
  if (!S_ISREG(saved.mode) || !saved.contents) return;
  if (std::error_code error; std::filesystem::is_symlink(path, error)) unlink(path);
  chmod(path, S_IRUSR | S_IWUSR);
  const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, saved.mode);
  replaceContents(descriptor, *saved.contents);
  fchmod(descriptor, saved.mode);
  close(descriptor);
}

void restoreNamedFiles(std::uintptr_t /*handle*/) {
  auto& files = namedFiles();
  for (auto file = files.rbegin(); file != files.rend(); ++file) {
    if (file->second.isReadBack() && file->second.saved && file->second.saved->mode == 0)
      std::remove(file->first.c_str());
  }
  for (auto& [path, file] : files) {
    if (file.isReadBack() && file.saved) putBack(path.c_str(), *std::exchange(file.saved, {}));
  }
  std::erase_if(files, [](const auto& file) { return file.second.isTemporary; });
}

void restoreAfterExecution() {
  forgetUndo(restoreNamedFiles, 0);
  undoOnRestore(restoreNamedFiles, 0);
}

/// An open follows a link at the end of the path, and a change of name does not.
std::string fullPath(int folder, const char* path, bool follows) {
  std::error_code error;
  const auto start =
      folder == AT_FDCWD ? std::filesystem::current_path(error).native() : pathOfDescriptor(folder);
  const auto whole = std::filesystem::path(start) / path;
  if (follows || !whole.has_filename()) return std::filesystem::weakly_canonical(whole, error);
  return std::filesystem::weakly_canonical(whole.parent_path(), error) / whole.filename();
}

// Until its first read is seen, it is left as a log of all executions.
void noteRead(const std::string& path, NamedFile& file) {
  if (std::exchange(file.uses.reads, true) || !file.saved || file.firstEra == checkpointEra) return;
  if (file.lastEra != checkpointEra) {
    file.saved->mode == 0 ? void(std::remove(path.c_str())) : putBack(path.c_str(), *file.saved);
  } else if (!file.isEmptiedFirst) {
    noteBound(
        "the file that {line} reads once held what earlier executions had written: have every run read it");
  }
}

void noteWrite(const std::string& path, NamedFile& file, mode_t mode, bool empties) {
  file.uses.writes = true;
  if (checkpointEra == 0) return;
  if (std::exchange(file.lastEra, checkpointEra) != checkpointEra) file.isEmptiedFirst = empties;
  if (file.saved) return;
  file.saved = {mode, S_ISREG(mode) ? contentsOf(path) : ""};
  if (std::error_code error; S_ISLNK(mode)) file.saved->contents = std::filesystem::read_symlink(path, error);
  file.firstEra = checkpointEra;
}

void noteIfReadBack(const NamedFile& file) {
  if (!file.isReadBack()) return;
  if (file.saved && !file.saved->contents)
    noteBound("the file that {line} uses is too large to be put back for the next execution");
  if (file.saved) restoreAfterExecution();
  if (!file.isTemporary) noteCaveat(kReadsOwnFile);
}

std::string folderOf(const std::string& path) { return path.substr(0, path.rfind('/')); }

/// It reads the name of each file in the folder.
void noteListing(const std::string& folder) {
  namedFiles()[folder].isListed = true;
  for (auto& [path, file] : namedFiles()) {
    if (folderOf(path) == folder) noteRead(path, file), noteIfReadBack(file);
  }
}

void noteUse(int folder, const char* name, NamedUse use, bool changesName) {
  if (name == nullptr || !machine.options.explored) return;
  if (use.writes) requireLeaveToChangeFiles();
  machine.changesFiles |= use.writes;
  if (changesName && checkpointEra == 0) return;
  const OutsideTest outside;
  const int error = errno;
  const std::string path = fullPath(folder, name, !changesName);
  struct stat status {};
  lstat(path.c_str(), &status);
  const bool isPlain = status.st_mode == 0 || S_ISREG(status.st_mode);
  if (changesName && !isPlain && !S_ISDIR(status.st_mode) && !S_ISLNK(status.st_mode))
    noteBound("{line} changes a device, which is not put back for the next execution");
  if (use.lists || (changesName && S_ISDIR(status.st_mode))) noteListing(path);
  if ((isPlain || changesName) && !path.starts_with("/proc/") && !path.starts_with("/memfd:")) {
    NamedFile& file = namedFiles()[path];
    if (use.reads || namedFiles()[folderOf(path)].isListed) noteRead(path, file);
    if (use.writes) noteWrite(path, file, status.st_mode, use.empties);
    noteIfReadBack(file);
  }
  errno = error;
}

/// With the flags of the attempt, which decide whether a link is followed.
std::set<std::pair<std::string, int>>& absentFiles() {
  static auto& files = *new std::set<std::pair<std::string, int>>;
  return files;
}

/// Whether the path means now what it did before the first thread started.
bool isAsAtStart(std::string_view path) {
  return checkpointEra != 0 && !machine.changesFiles && machine.program.files == FileHistory::Untouched &&
         path.starts_with('/') && !path.starts_with("/proc/") && !path.starts_with("/dev/");
}

}  // namespace

void noteAbsence(const char* path, int flags) {
  if (machine.uses(Pruning::AbsentFiles) && isAsAtStart(path)) absentFiles().emplace(path, flags);
}

bool isKnownAbsent(const char* path, int flags) {
  const OutsideTest outside;
  if (path == nullptr || !isAsAtStart(path) || !absentFiles().contains({path, flags})) return false;
  machine.pruningUses.count(Pruning::AbsentFiles);
  return true;
}

void requireLeaveToChangeFiles() {
  if (machine.options.explored && !mayChangeFiles()) giveUp(kWouldChangeFile);
}

void noteNamedFile(int folder, const char* path, NamedUse use) { noteUse(folder, path, use, false); }

void noteChangeOfName(int folder, const char* path) { noteUse(folder, path, {true, true}, true); }

void noteTemporaryFile(const char* path) {
  if (checkpointEra == 0) return;
  const OutsideTest outside;
  namedFiles()[fullPath(AT_FDCWD, path, false)] = {
      .uses = {true, true}, .isTemporary = true, .saved = SavedFile{}};
  restoreAfterExecution();
}

void noteLookAtOpenFile(int descriptor) {
  const OutsideTest outside;
  const std::string path = pathOfDescriptor(descriptor);
  const auto found = namedFiles().find(path);
  if (found != namedFiles().end()) noteRead(path, found->second), noteIfReadBack(found->second);
}

bool isReadBack(const std::string& path) {
  const auto found = namedFiles().find(path);
  return found != namedFiles().end() && found->second.isReadBack();
}

std::string pathOfDescriptor(int descriptor) {
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), error);
}

std::optional<std::string> contentsOf(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || status.st_size > kLargestSavedFile) return std::nullopt;
  std::string contents(status.st_size, '\0');
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool isWhole = read(descriptor, contents.data(), contents.size()) == status.st_size;
  close(descriptor);
  return isWhole ? std::optional(contents) : std::nullopt;
}

void replaceContents(int descriptor, const std::string& contents) {
  if (ftruncate(descriptor, 0) == 0 && !contents.empty())
    std::ignore = pwrite(descriptor, contents.data(), contents.size(), 0);
}

}  // namespace heddle::kernel
