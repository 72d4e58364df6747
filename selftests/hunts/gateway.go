// SPDX-License-Identifier: GPL-2.0-only

// Only the fastest of three replies is received, so two goroutines wait for ever with theirs.
// The program answers as requests.h does.
package main

import (
	"fmt"
	"os"
	"sync"
)

var (
	recent  [32][]byte
	reading sync.WaitGroup
)

//go:noinline
func readBody() []byte {
	body := make([]byte, 48<<10) // grows
	for i := 0; i < len(body); i += 512 {
		body[i] = 1
	}
	return body
}

func query(replies chan<- []byte) {
	body := readBody()
	reading.Done()
	replies <- body
}

func fastest() []byte {
	replies := make(chan []byte)
	for i := 0; i < 3; i++ {
		reading.Add(1)
		go query(replies)
	}
	return <-replies
}

//go:noinline
func logAccess(id int) {
	recent[id%len(recent)] = make([]byte, 2000)
}

func main() {
	for {
		var count int
		if _, err := fmt.Scan(&count); err != nil {
			return
		}
		for id := 0; id < count; id++ {
			fastest()
			logAccess(id)
		}
		reading.Wait()
		fmt.Printf("%x\n", os.Getpid())
	}
}
