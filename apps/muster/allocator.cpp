// A large model is a million small allocations on several threads, which mimalloc serves in two thirds of the time.
#ifdef MUSTER_MIMALLOC
#include <mimalloc.h>

#include <new>

// mimalloc's own operator aborts when memory runs out.
void* operator new(size_t size) {
  void* memory = mi_malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { mi_free(memory); }
void operator delete(void* memory, size_t) noexcept { mi_free(memory); }

// Huge pages save a fifth of a run at best, and in a virtual machine that has to fetch them they double it.
[[gnu::constructor(101)]] static void use_small_pages() { mi_option_disable(mi_option_allow_thp); }
#endif
