// spdlog: THREADS threads log MESSAGES each through an asynchronous logger. BUG: its full queue drops the
// oldest message.
#define SPDLOG_FMT_EXTERNAL
#define FMT_HEADER_ONLY
#include <spdlog/async.h>
#include <spdlog/sinks/base_sink.h>

#include "together.hpp"

struct CountingSink : spdlog::sinks::base_sink<std::mutex> {
  int count = 0;
  void sink_it_(const spdlog::details::log_msg&) override { ++count; }
  void flush_() override {}
};

int main(int, char** argv) {
  const int threads = atoi(argv[1]), messages = atoi(argv[2]);
#ifdef BUG
  const auto whenFull = spdlog::async_overflow_policy::overrun_oldest;
#else
  const auto whenFull = spdlog::async_overflow_policy::block;
#endif
  const auto sink = std::make_shared<CountingSink>();
  {
    const auto pool = std::make_shared<spdlog::details::thread_pool>(2, 1);
    const auto logger = std::make_shared<spdlog::async_logger>("log", sink, pool, whenFull);
    together(threads, [&](int) {
      for (int message = 0; message < messages; ++message) logger->info("message {}", message);
    });
  }
  assert(sink->count == threads * messages);
}
