// What a thread remembers between checks. It lies in the thread's heap, so that checkpoints restore it.
#include "runtime/frameworks/frameworks.hpp"
#include "runtime/machine/extras.hpp"

namespace heddle {

struct CheckContext {
  std::string_view text;
  const char* file;
  std::size_t line;
  CheckContext* outer;
};

namespace {

SourceLine lineOfCheck(const char* file, std::size_t line) {
  if (file == nullptr) return {};
  return {.file = file, .line = static_cast<std::uint32_t>(line)};
}

}  // namespace

void pushContext(std::string_view text, const char* file, std::size_t line) {
  const auto* copy =
      static_cast<const char*>(moveBytes(allocateInternal(text.size()), text.data(), text.size()));
  extras().checkContext = makeInternal(CheckContext{{copy, text.size()}, file, line, extras().checkContext});
}

void popContext() {
  if (CheckContext*& context = extras().checkContext; context != nullptr) context = context->outer;
}

void failCheck(std::string message, const char* file, std::size_t line) {
  message.erase(message.find_last_not_of(" \n") + 1);
  Fault fault{
      .kind = ViolationKind::Assertion, .message = std::move(message), .where = lineOfCheck(file, line)};
  for (const CheckContext* context = extras().checkContext; context != nullptr; context = context->outer) {
    fault.remarks.insert(fault.remarks.begin(), {.quote = std::string(context->text),
                                                 .where = lineOfCheck(context->file, context->line)});
  }
  fail(std::move(fault));
}

}  // namespace heddle
