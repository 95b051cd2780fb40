#include "account.hpp"

bool Account::withdraw(int amount) {
  if (balance_ < amount) return false;
  balance_ -= amount;
  return true;
}
