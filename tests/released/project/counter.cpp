#include "counter.hpp"

int Counter::increment() { return ++value; }
void Counter::incrementCarelessly() { value = value + 1; }
