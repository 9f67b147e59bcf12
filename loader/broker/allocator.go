package broker

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static void keep_freed_memory(void) {
#ifdef __GLIBC__
	mallopt(M_TRIM_THRESHOLD, 8 << 20);
	mallopt(M_TOP_PAD, 1 << 20);
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
#endif
}
*/
import "C"

// keepFreedMemory lets each of glibc's arenas keep up to 8 MiB that are free. The client allocates every
// message and batch. Left alone, glibc gives that memory back whenever the queue shrinks, and then takes it anew, page by page.
func keepFreedMemory() { C.keep_freed_memory() }
