// Boost.Asio: WORKERS threads run POSTS handlers through one strand. BUG: the last handler bypasses the
// strand.
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <cassert>

int main(int, char** argv) {
  const int posts = atoi(argv[2]);
  int count = 0;
  boost::asio::thread_pool pool(atoi(argv[1]));
  auto strand = boost::asio::make_strand(pool);
  for (int post = 1; post < posts; ++post) boost::asio::post(strand, [&] { ++count; });
#ifdef BUG
  boost::asio::post(pool, [&] { ++count; });
#else
  boost::asio::post(strand, [&] { ++count; });
#endif
  pool.join();
  assert(count == posts);
}
