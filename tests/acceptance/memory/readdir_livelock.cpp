// A cancellable search of a directory, which always ends. Right: verified.
#include <dirent.h>
#include <atomic>
#include <cstring>
#include <thread>
std::atomic<bool> cancelled;
bool found;
int main() {
  std::thread worker([] {
    DIR* directory = opendir("/usr");
    while (!cancelled) {
      const dirent* entry = readdir(directory);
      if (entry == nullptr) break;
      if (std::strcmp(entry->d_name, "absent") == 0) found = true;
    }
    closedir(directory);
  });
  worker.join();
}
