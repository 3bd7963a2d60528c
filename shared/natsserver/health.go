package natsserver

import (
	"errors"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/prometheus/client_golang/prometheus"
)

// Ready returns nil once the server has caught up with its peers, so that another may be restarted.
func (s *Server) Ready() error {
	if why := s.nats.Load().Healthz(&server.HealthzOptions{}).Error; why != "" {
		return errors.New(why)
	}
	return nil
}

// Metrics tell how close the log is to filling its disk.
func (s *Server) Metrics() []prometheus.Collector {
	return []prometheus.Collector{
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "muster_nats_used_bytes", Help: "What the log takes on this server."},
			func() float64 { used, _ := s.space(); return used }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "muster_nats_free_bytes", Help: "What the log may still take, by its limit and by the disk."},
			func() float64 { _, free := s.space(); return free }),
	}
}

// space reports none free if JetStream has turned itself off, as it does on a full disk.
func (s *Server) space() (used, free float64) {
	info, err := s.nats.Load().Jsz(nil)
	if err != nil || info.Disabled {
		return 0, 0
	}
	used = float64(info.Store)
	return used, max(0, min(float64(info.Config.MaxStore)-used, freeBytes(s.options.DataDir)))
}
