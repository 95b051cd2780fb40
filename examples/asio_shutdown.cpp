// An Asio server that greets each connection, and is stopped from another thread.
//
// BUG: `stop` closes the acceptor, which cancels an accept that is waiting. But one that has just succeeded
// is already on its way to its handler, which then accepts again, on a closed acceptor, and treats that as
// fatal.
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <cassert>
#include <thread>

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

class Server {
 public:
  tcp::endpoint endpoint() const { return acceptor_.local_endpoint(); }
  void run() {
    accept();
    context_.run();
  }
  void stop() {
    asio::post(context_, [this] { acceptor_.close(); });
  }

 private:
  void accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket client) {
      if (error == asio::error::operation_aborted) return;
      assert(!error);
      client.write_some(asio::buffer("hello", 5), error);
#ifndef BUG
      if (!acceptor_.is_open()) return;
#endif
      accept();
    });
  }

  asio::io_context context_;
  tcp::acceptor acceptor_{context_, {asio::ip::address_v4::loopback(), 0}};
};

int main() {
  Server server;
  const tcp::endpoint endpoint = server.endpoint();
  asio::io_context context;
  tcp::socket client(context);
  std::jthread loop([&] { server.run(); });
  client.connect(endpoint);
  server.stop();
}
