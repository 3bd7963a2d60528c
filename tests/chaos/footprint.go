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

// maxGrowth is how far the lowest value of a figure may rise.
const maxGrowth = 1.1

// figure is one measure of what a process takes while it has no job.
type figure string

const (
	// heap is the size at which the next collection starts, which follows from what the last one found alive.
	heap       figure = "heap MiB"
	resident   figure = "resident MiB"
	goroutines figure = "goroutines"
	series     figure = "metric series"
	logSize    figure = "disk MiB"
)

var figures = []figure{heap, resident, goroutines, series, logSize}

type footprint map[figure]float64

// leeway is for one more of the blocks that NATS pools: 8 MiB, and in resident memory the collector's slack too.
var leeway = footprint{heap: 8, resident: 12}

// row is a line of the soak's table, with a cell for each figure.
func row(jobs string, cell func(figure) string) string {
	line := fmt.Appendf(nil, "%7s", jobs)
	for _, f := range figures {
		line = fmt.Appendf(line, "%15s", cell(f))
	}
	return string(line)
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
	f = footprint{
		heap: gauge("go_memstats_next_gc_bytes") / mebibyte, resident: gauge("process_resident_memory_bytes") / mebibyte,
		goroutines: gauge("go_goroutines"),
	}
	for _, family := range families {
		f[series] += float64(len(family.GetMetric()))
	}
	err = filepath.Walk(s.cluster.Path(soakData), func(_ string, file fs.FileInfo, err error) error {
		if err == nil {
			f[logSize] += float64(file.Size()) / mebibyte
		}
		return ignore(err, os.IsNotExist) // purged meanwhile
	})
	return f, err
}

// checkSteady compares the last quarter of the laps with the second, by which the log has reached its bound.
// A heap and a log swing, so it looks at the lowest that each figure falls to: a leak raises that.
func checkSteady(footprints []footprint) (err error) {
	for _, f := range figures {
		floor := func(quarter int) float64 {
			part := footprints[len(footprints)*(quarter-1)/4 : len(footprints)*quarter/4]
			return slices.MinFunc(part, func(a, b footprint) int { return cmp.Compare(a[f], b[f]) })[f]
		}
		if early, late := floor(2), floor(4); late > maxGrowth*early+leeway[f] {
			err = errors.Join(err, fmt.Errorf("%s rose from %.1f to %.1f", f, early, late))
		}
	}
	return err
}
