// Goroutines that are preempted, profiled and fault by signals, on small stacks and inside C.
package main

// __attribute__((noinline)) void spin(void) { for (volatile long i = 0; i < 20000000; i++); }
import "C"

import (
	"fmt"
	"io"
	"runtime"
	"runtime/pprof"
	"syscall"
)

var sum int

func work(done chan bool) {
	defer func() { done <- recover() != nil }()
	for i := 0; i < 10000000; i++ {
		sum += i
	}
	runtime.GC()
	C.spin()
	var nowhere *int
	*nowhere = sum
}

func main() {
	pprof.StartCPUProfile(io.Discard)
	done, recovered := make(chan bool), 0
	for i := 0; i < 4; i++ {
		go work(done)
	}
	syscall.Setgid(syscall.Getgid())
	for i := 0; i < 4; i++ {
		if <-done {
			recovered++
		}
	}
	fmt.Println("recovered", recovered)
}
