// A large model is a million small allocations on several threads, which mimalloc serves in two thirds of the time.
#ifdef MUSTER_MIMALLOC
#include <mimalloc.h>

#include <new>

// mimalloc's own operators abort when memory runs out.
static void* or_throw(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

void* operator new(size_t size) { return or_throw(mi_malloc(size)); }
void* operator new(size_t size, std::align_val_t step) {
  return or_throw(mi_malloc_aligned(size, static_cast<size_t>(step)));
}
void operator delete(void* memory) noexcept { mi_free(memory); }
void operator delete(void* memory, size_t) noexcept { mi_free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { mi_free(memory); }

// Huge pages save a fifth of a run at best, and in a virtual machine that has to fetch them they double it.
[[gnu::constructor(101)]] static void use_small_pages() { mi_option_disable(mi_option_allow_thp); }
#endif
