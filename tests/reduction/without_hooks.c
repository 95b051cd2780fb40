/* A library that is built without Heddle, and whose caller has to lock. */
static int issued;

int takeTicket(void) { return issued++; }
