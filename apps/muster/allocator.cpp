// A large model is a million small allocations on several threads, which mimalloc serves in two thirds of the time.
#ifdef MUSTER_MIMALLOC
#include <mimalloc-new-delete.h>

// Huge pages save a fifth of a run at best, and in a virtual machine that has to fetch them they double it.
[[gnu::constructor(101)]] static void use_small_pages() { mi_option_disable(mi_option_allow_thp); }
#endif
