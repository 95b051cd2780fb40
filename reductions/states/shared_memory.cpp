#include "reductions/states/shared_memory.hpp"

#include <sys/mman.h>

#include <new>

#include "runtime/vocabulary/bytes.hpp"

namespace heddle::states {

Pages::Pages(std::size_t bytes, bool isShared) : data_(nullptr), bytes_(bytes) {
  if (bytes == 0) return;
  data_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
               (isShared ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data_ == MAP_FAILED) throw std::bad_alloc();
}

void Pages::prefault(std::size_t bytes) const {
  if (bytes > kPageBytes) madvise(data_, bytes, MADV_POPULATE_WRITE);
}

Pages::~Pages() {
  if (data_ != nullptr) munmap(data_, bytes_);
}

}  // namespace heddle::states
