// What tests written for the original library take for granted: its other headers, and that its waits sleep.
#include <DeterministicThread.h>
#include <UserControlledScheduler.h>

#include <atomic>
#include <cassert>

using namespace DeterministicConcurrency;

namespace {

std::atomic<bool> isOpen{true};
std::atomic<int> sawOpen{0};

void shut(thread_context* context) {
  context->switchContext();
  isOpen = false;
}

void probe(thread_context* /*context*/) { sawOpen += isOpen ? 1 : 0; }

}  // namespace

int main(int count, char** /*arguments*/) {
  auto sch = make_UserControlledScheduler(std::tuple{&shut}, std::tuple{&probe}, std::tuple{&probe});
  sch.switchContextTo(0);
  sch.proceed(1, 2);
  if (count == 1) {
    sch.waitUntilAllThreadStatus<thread_status_t::WAITING>(0);
  } else {
    sch.waitUntilOneThreadStatus<thread_status_t::WAITING>(0);
  }
  sch.switchContextTo(0);
  sch.joinAll();
  assert(sawOpen == 2);
}
