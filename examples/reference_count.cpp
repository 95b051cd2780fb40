// An intrusive reference count.
//
// The bug: the last owner deletes the object without having acquired the other owners' releases, so nothing
// orders their use of it before the delete. It is a bug in every schedule, though no run on x86 misbehaves.
#include <atomic>
#include <cassert>
#include <thread>

#ifdef BUG
constexpr auto kDrop = std::memory_order_release;
#else
constexpr auto kDrop = std::memory_order_acq_rel;
#endif

struct Document {
  std::atomic<int> owners = 1;
  int pages = 12;
};

Document* share(Document* document) {
  document->owners.fetch_add(1, std::memory_order_relaxed);
  return document;
}

void readAndDrop(Document* document) {
  assert(document->pages == 12);
  if (document->owners.fetch_sub(1, kDrop) == 1) delete document;
}

int main() {
  auto* document = new Document;
  std::thread reader(readAndDrop, share(document));
  readAndDrop(document);
  reader.join();
}
