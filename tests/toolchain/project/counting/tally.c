#include "tally.h"

void increment(int* number);

static int total;

void tally_add(void) { increment(&total); }
int tally_total(void) { return total; }
