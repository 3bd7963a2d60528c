package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/muster-scheduler/muster/tests/sandbox/supervisor"
)

const soakData = "muster-data"

// maxGrowth allows for one more of the blocks that NATS keeps in memory, each of which is up to a quarter of the heap.
const maxGrowth = 1.25

// footprint is what a process takes while it has no job.
type footprint struct {
	// heapMiB is the size at which the next collection starts, which follows from what the last one found alive.
	heapMiB, residentMiB, goroutines, series, diskMiB float64
}

const footprintTitles = " HEAP MiB  RESIDENT MiB  GOROUTINES  SERIES  DISK MiB"

func (f footprint) String() string {
	return fmt.Sprintf("%9.1f %13.0f %11.0f %7.0f %9.1f", f.heapMiB, f.residentMiB, f.goroutines, f.series, f.diskMiB)
}

var healthAddress = regexp.MustCompile(`Serving health checks.* address=(\S+)\n`)

// awaitMuster returns the URL of the process's health checks and metrics, once it is ready.
func (s *site) awaitMuster(ctx context.Context) (address string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = persist(ctx, func() error {
		log, err := os.ReadFile(s.cluster.LogFile("run"))
		if said := healthAddress.FindSubmatch(log); said != nil {
			if address = "http://" + string(said[1]); supervisor.Answers(direct, address+"/readyz")(ctx) {
				return nil
			}
		}
		return errors.Join(err, errors.New("muster run is not ready"))
	})
	return address, err
}

func (s *site) measure(ctx context.Context, address string) (f footprint, err error) {
	const mebibyte = 1 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"/metrics", http.NoBody)
	if err != nil {
		return f, err
	}
	response, err := direct.Do(request)
	if err != nil {
		return f, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return f, err
	}
	gauge := func(name string) float64 { return families[name].GetMetric()[0].GetGauge().GetValue() }
	f.heapMiB, f.residentMiB = gauge("go_memstats_next_gc_bytes")/mebibyte, gauge("process_resident_memory_bytes")/mebibyte
	f.goroutines = gauge("go_goroutines")
	for _, family := range families {
		f.series += float64(len(family.GetMetric()))
	}
	err = filepath.Walk(s.cluster.Path(soakData), func(_ string, file fs.FileInfo, err error) error {
		if err == nil {
			f.diskMiB += float64(file.Size()) / mebibyte
		}
		return ignore(err, os.IsNotExist) // purged meanwhile
	})
	return f, err
}

// checkSteady compares the last quarter of the laps with the second, by which the log has reached its bound.
// A heap and a log swing, so it looks at the lowest that each figure falls to: a leak raises that.
func checkSteady(footprints []footprint) (err error) {
	for name, figure := range map[string]func(footprint) float64{
		"the heap":                  func(f footprint) float64 { return f.heapMiB },
		"the number of goroutines":  func(f footprint) float64 { return f.goroutines },
		"the number of time series": func(f footprint) float64 { return f.series },
		"the log on disk":           func(f footprint) float64 { return f.diskMiB },
	} {
		floor := func(quarter int) float64 {
			part := footprints[len(footprints)*(quarter-1)/4 : len(footprints)*quarter/4]
			return figure(slices.MinFunc(part, func(a, b footprint) int { return cmp.Compare(figure(a), figure(b)) }))
		}
		if early, late := floor(2), floor(4); late > maxGrowth*early {
			err = errors.Join(err, fmt.Errorf("%s has grown from %.1f to %.1f", name, early, late))
		}
	}
	return err
}
