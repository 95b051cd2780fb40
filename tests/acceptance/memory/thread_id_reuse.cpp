// Code that takes a finished thread's id to be unique. Right: assertion (glibc reuses the id; it fails
// natively).
#include <cassert>
#include <thread>
std::thread::id lastOwner;
int main() {
  std::thread([] { lastOwner = std::this_thread::get_id(); }).join();
  std::thread([] { assert(lastOwner != std::this_thread::get_id()); }).join();
}
