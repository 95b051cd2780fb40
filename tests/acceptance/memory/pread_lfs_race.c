// Two threads pread into one buffer. Right answer: data-race, also with -D_FILE_OFFSET_BITS=64 (which Meson
// always passes).
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
char buffer[4];
int fd;
void* work(void* a) {
  pread(fd, buffer, 4, 0);
  return 0;
}
int main(void) {
  pthread_t t;
  fd = open("/dev/zero", O_RDONLY);
  pthread_create(&t, 0, work, 0);
  work(0);
  pthread_join(t, 0);
}
