// SPDX-License-Identifier: GPL-2.0-only

// More ways for traceback.go: from Go to C, and from there back to Go.
package main

/*
#include <sys/mman.h>

void backInGo(void);

static void *volatile sink;

static __attribute__((noinline)) void map_in_c(long length)
{
	sink = mmap(0, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static __attribute__((noinline)) void call_back(void)
{
	backInGo();
	sink = 0;
}
*/
import "C"

//export backInGo
func backInGo() { outer(111) }

//go:noinline
func throughC() {
	C.map_in_c(C.long(note(110 * page)))
	C.call_back()
}

func init() { extraWays = append(extraWays, throughC) }
