#include "../src/account.hpp"

#include <cassert>
#include <heddle/heddle.hpp>
#include <thread>

HEDDLE_TEST("one withdrawal") {
  Account account(100);
  assert(account.withdraw(60));
}

HEDDLE_TEST("two withdrawals") {
  Account account(100);
  std::thread other([&] { account.withdraw(60); });
  account.withdraw(60);
  other.join();
  assert(account.balance() == 40);
}
