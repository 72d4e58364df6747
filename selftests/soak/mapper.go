// SPDX-License-Identifier: GPL-2.0-only

// A resident of the soak. Each of its mappings is made by a new goroutine, whose stack has to grow.
package main

import (
	"os"
	"syscall"
	"time"
)

//go:noinline
func renew(depth int) []byte {
	if depth > 0 {
		return renew(depth - 1)
	}
	area, err := syscall.Mmap(-1, 0, 1<<18, 3, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		panic(err)
	}
	return area
}

func main() {
	made := make(chan []byte)

	os.Stdout.WriteString("\n")
	for step := 0; ; step++ {
		go func(depth int) { made <- renew(depth) }(step % 10 * 10)
		area := <-made
		area[0] = byte(step)
		time.Sleep(2 * time.Second)
		if area[0] != byte(step) || area[4096] != 0 || syscall.Munmap(area) != nil {
			os.Exit(1)
		}
	}
}
