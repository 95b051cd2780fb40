#pragma once

#include <atomic>

class Account {
 public:
  explicit Account(int balance) : balance_(balance) {}

  int balance() const { return balance_; }
  bool withdraw(int amount);

 private:
  std::atomic<int> balance_;
};
