#include "counting/tally.h"

int main(void) {
  tally_add();
  return tally_total() == 1 ? 0 : 1;
}
