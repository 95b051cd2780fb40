#include "explorer/worker/output.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace heddle {
namespace {

constexpr off_t kMaxOutputBytes = 1 << 20;

int capture = -1;

void sendOutputTo(int file) {
  std::fflush(nullptr);
  dup2(file, STDOUT_FILENO);
  dup2(file, STDERR_FILENO);
}

}  // namespace

void discardOutput() {
  const int nothing = open("/dev/null", O_WRONLY);
  sendOutputTo(nothing);
  close(nothing);
}

void captureOutput() {
  capture = memfd_create("output", 0);
  sendOutputTo(capture);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
}

std::string capturedOutput() {
  const off_t size = lseek(capture, 0, SEEK_END);
  std::string text(std::clamp<off_t>(size, 0, kMaxOutputBytes), '\0');
  text.resize(
      std::max<ssize_t>(0, pread(capture, text.data(), text.size(), size - static_cast<off_t>(text.size()))));
  return size > kMaxOutputBytes ? "...\n" + text : text;
}

MutedOutput::MutedOutput() : saved_(dup(STDOUT_FILENO)) { discardOutput(); }

MutedOutput::~MutedOutput() {
  sendOutputTo(saved_);
  close(saved_);
}

}  // namespace heddle
