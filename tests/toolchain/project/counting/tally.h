#pragma once

void tally_add(void);
int tally_total(void);
