package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sync/errgroup"
)

type measurement struct {
	sorted  []time.Duration
	elapsed time.Duration
}

func (m measurement) percentile(p int) time.Duration { return m.sorted[(len(m.sorted)-1)*p/100] }
func (m measurement) rate() float64                  { return float64(len(m.sorted)) / m.elapsed.Seconds() }

// load has each client do one task after another with no pause, so the server is
// never idle and the times include waiting in line. A task is some paths to read.
func load(ctx context.Context, server *process, s settings, task func(*rand.Rand) []string) (measurement, error) {
	times := make([][]time.Duration, s.clients)
	group, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for client := range s.clients {
		group.Go(func() error {
			random := rand.New(rand.NewPCG(3, uint64(client)))
			for len(times[client]) == 0 || time.Since(began) < s.period {
				paths, start := task(random), time.Now()
				for _, path := range paths {
					if err := read(ctx, server, path); err != nil {
						return err
					}
				}
				times[client] = append(times[client], time.Since(start))
			}
			return nil
		})
	}
	err := group.Wait()
	all := slices.Concat(times...)
	slices.Sort(all)
	return measurement{all, time.Since(began)}, err
}

func read(ctx context.Context, server *process, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", ocispec.MediaTypeImageManifest+", "+ocispec.MediaTypeImageIndex)
	if server.Token != "" {
		request.SetBasicAuth("bench", server.Token)
	}
	response, err := server.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", request.URL, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
