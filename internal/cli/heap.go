package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// roomyHeap is how far the heap may grow between collections while little of it
// is live. At Go's own 4 MiB, collecting takes a sixth of an install's time.
const roomyHeap = 10 << 20

// paceCollector sets the next collection at roomyHeap, or at 75 percent over
// the live heap if that is more, and does so again after each collection.
func paceCollector() {
	const goMinimum = 4 << 20 // at 100 percent, and in proportion
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := int(max(sample[0].Value.Uint64(), 1))
	debug.SetGCPercent(min(max(100*(roomyHeap-live)/live, 75), 100*roomyHeap/goMinimum))
	// A cleanup would wait for the sweep to end, by when the heap has overshot.
	runtime.SetFinalizer(new([64]byte), func(*[64]byte) { paceCollector() })
}
