package server

import (
	"net/http"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"
)

const (
	// maxInFlight is how many requests are worked on at once.
	maxInFlight = 1024
	// writesPerSecond is each client's limit on writes. Each is flushed to disk,
	// so they are limited even when reads are not.
	writesPerSecond = 500
	// burstSeconds is how many seconds' worth of requests may come at once.
	burstSeconds = 10
	// maxRemembered bounds the tables of clients and of uploads.
	maxRemembered = 50_000
	// uploadPatience is how long an upload may rest between two chunks.
	uploadPatience = time.Hour
)

type limits struct {
	perSecond int
	inFlight  chan struct{}
	buckets   *otter.Cache[bucketKey, *rate.Limiter]
	// uploaded is the bytes received so far, by the path of each open upload.
	uploaded *otter.Cache[string, int64]
}

type bucketKey struct {
	client     string
	writesOnly bool
}

func newLimits(perSecond int) *limits {
	return &limits{
		perSecond: perSecond,
		inFlight:  make(chan struct{}, maxInFlight),
		buckets:   otter.Must(&otter.Options[bucketKey, *rate.Limiter]{MaximumSize: maxRemembered}),
		uploaded: otter.Must(&otter.Options[string, int64]{
			MaximumSize:      maxRemembered,
			ExpiryCalculator: otter.ExpiryAccessing[string, int64](uploadPatience),
		}),
	}
}

// admit lets a request in, or says that it must wait.
func (l *limits) admit(x *exchange) (release func(), err error) {
	if l.perSecond > 0 && !l.allow(bucketKey{x.client(), false}, l.perSecond) {
		return nil, reject(http.StatusTooManyRequests, codeTooManyRequests, "the limit is %d requests a second", l.perSecond)
	}
	if !x.reads() && !l.allow(bucketKey{x.client(), true}, writesPerSecond) {
		return nil, reject(http.StatusTooManyRequests, codeTooManyRequests, "the limit is %d writes a second", writesPerSecond)
	}
	select {
	case l.inFlight <- struct{}{}:
		return func() { <-l.inFlight }, nil
	default:
		return nil, reject(http.StatusServiceUnavailable, codeUnavailable, "the registry is busy")
	}
}

func (l *limits) allow(key bucketKey, perSecond int) bool {
	bucket, _ := l.buckets.ComputeIfAbsent(key, func() (_ *rate.Limiter, cancel bool) {
		return rate.NewLimiter(rate.Limit(perSecond), burstSeconds*perSecond), false
	})
	return bucket.Allow()
}

func (l *limits) close() {
	l.buckets.StopAllGoroutines()
	l.uploaded.StopAllGoroutines()
}
