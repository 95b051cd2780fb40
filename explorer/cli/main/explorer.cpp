#include "explorer/cli/commands.hpp"
#include "explorer/workers/process.hpp"

int main(int count, char** words) { return heddle::explorerMain(count, words, heddle::localSite); }
