// SPDX-License-Identifier: GPL-2.0-only

// Each line of input makes this program map some memory in several ways, each with a length of its
// own. It prints Go's own traceback for each, as a line of JSON.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"sort"
	"syscall"
)

const mib = 1 << 20

var page = os.Getpagesize()

type frame struct {
	Function, File string
	Line           int
}

var (
	tracebacks = map[int][]frame{}
	kept       [][]byte
	extraWays  []func()
)

// note records its caller's traceback, and returns length.
//
//go:noinline
func note(length int) int {
	pcs := make([]uintptr, 100)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		tracebacks[length] = append(tracebacks[length], frame{f.Function, f.File, f.Line})
	}
	return length
}

func fill(memory []byte, _ error) {
	for i := 0; i < len(memory); i += page {
		memory[i] = 1
	}
	kept = append(kept, memory)
}

//go:noinline
func mapPages(count int) {
	fill(syscall.Mmap(-1, 0, note(count*page), 3, syscall.MAP_PRIVATE|syscall.MAP_ANON))
}

func inner(count int) { mapPages(count) }
func outer(count int) { inner(count) }

type mapper interface{ grow(int) }
type store struct{ _, _ int }

//go:noinline
func (store) grow(count int) { outer(count) }

//go:noinline
func generic[T ~int](count T) { inner(int(count)) }

//go:noinline
func recurse(depth int) {
	if depth == 0 {
		mapPages(106)
		return
	}
	recurse(depth - 1)
}

//go:noinline
func deferring() { defer mapPages(107) }

var anyMapper mapper = &store{}

func mapEveryWay() {
	mapPages(101)
	outer(102)
	anyMapper.grow(103) // through a wrapper
	generic(104)
	done := make(chan bool)
	go func() { outer(105); done <- true }()
	<-done
	recurse(40)
	deferring()
	reflect.ValueOf(outer).Call([]reflect.Value{reflect.ValueOf(108)})
	sort.Slice([]int{2, 1}, func(_, _ int) bool { mapPages(109); return true })
	for _, way := range extraWays {
		way()
	}
}

//go:noinline
func cacheBody() { fill(make([]byte, note(mib)), nil) }

//go:noinline
func openSegment() { fill(syscall.Mmap(-1, 0, mib, 3, syscall.MAP_PRIVATE|syscall.MAP_ANON)) }

func leak() {
	for i := 0; i < 64; i++ {
		delete(tracebacks, mib)
		cacheBody()
	}
	for i := 0; i < 32; i++ {
		openSegment()
	}
}

func main() {
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		switch in.Text() {
		case "pid":
			fmt.Printf("%x\n", os.Getpid())
			continue
		case "map":
			mapEveryWay()
		case "leak":
			leak()
		}
		json.NewEncoder(os.Stdout).Encode(tracebacks)
	}
}
