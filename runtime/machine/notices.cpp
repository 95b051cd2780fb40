#include "runtime/machine/notices.hpp"

#include "runtime/machine/faults.hpp"

namespace heddle {
namespace {

std::map<std::string, Notice, std::less<>>& noticesByText() {
  static std::map<std::string, Notice, std::less<>> noted;
  return noted;
}

void addNotice(std::string_view text, bool bounds) {
  const OutsideTest outside;
  if (noticesByText().contains(text)) return;
  const bool namesLine = text.find(kLinePlaceholder) != std::string_view::npos;
  noticesByText().emplace(text, Notice{bounds, namesLine ? captureStack() : Backtrace{}});
}

}  // namespace

void noteCaveat(std::string_view text) { addNotice(text, false); }
void noteBound(std::string_view text) { addNotice(text, true); }

const std::map<std::string, Notice, std::less<>>& notices() { return noticesByText(); }

}  // namespace heddle
