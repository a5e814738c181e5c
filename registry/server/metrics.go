package server

import (
	"net/http"
	"strconv"

	"github.com/felixge/httpsnoop"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/skillpm/skillpm/registry/server/internal/catalog"
)

type metrics struct {
	handler  http.Handler
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMetrics(skills *catalog.Catalog) *metrics {
	const namespace = "skillpm_registry"
	all := prometheus.NewRegistry()
	all.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(all)
	add.NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Name: "skills", Help: "Skills in the catalogue."},
		func() float64 { return float64(skills.Len()) })
	return &metrics{
		handler: promhttp.HandlerFor(all, promhttp.HandlerOpts{}),
		requests: add.NewCounterVec(prometheus.CounterOpts{
			Namespace: namespace, Name: "requests_total", Help: "Requests answered.",
		}, []string{"route", "status"}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace, Name: "request_duration_seconds", Help: "Time taken to answer.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 4, 9),
		}, []string{"route"}),
	}
}

func (m *metrics) observe(x *exchange, outcome httpsnoop.Metrics) {
	m.requests.WithLabelValues(x.route, strconv.Itoa(outcome.Code)).Inc()
	m.seconds.WithLabelValues(x.route).Observe(outcome.Duration.Seconds())
}
