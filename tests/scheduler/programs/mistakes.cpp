// Schedules that can't be followed. The argument picks one.
#include <DeterministicConcurrency>
#include <string>

using namespace DeterministicConcurrency;

std::mutex baton;

void runner(thread_context* context) {
  context->lock(&baton);     // line: blocked
  context->switchContext();  // line: waiting
  baton.unlock();
}

int main(int /*count*/, char** arguments) {
  const std::string mistake = arguments[1];
  auto sch = make_UserControlledScheduler(std::tuple{&runner}, std::tuple{&runner}, std::tuple{&runner});
  sch.switchContextTo(0);
  sch.proceed(1);
  sch.wait(1);
  if (mistake == "status") sch.waitUntilAllThreadStatus<thread_status_t::WAITING>(1);   // line: status
  if (mistake == "one") sch.waitUntilOneThreadStatus<thread_status_t::FINISHED>(0, 1);  // line: one
  if (mistake == "join") sch.joinOn(0);                                                 // line: join
  if (mistake == "index") sch.switchContextTo(3);                                       // line: index
  if (mistake == "negative") sch.proceed(-1);                                           // line: negative
  std::mutex idle;
  if (mistake == "locked") sch.waitUntilLocked(&idle);  // line: locked
  if (mistake == "decision") sch.choose(1), sch.switchContextTo(0);
  if (mistake != "destroyed") sch.joinAll();
}  // line: destroyed
