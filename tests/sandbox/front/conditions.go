package front

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/spf13/pflag"
)

// A slow request takes this long, unless the conditions say otherwise.
const (
	usualLeast = 3 * time.Second
	usualMost  = 6 * time.Second
)

// Conditions say how the front treats requests. The zero value passes them on at once.
type Conditions struct {
	// Latency is the round trip. Half of it delays each request, and half each answer and watch event.
	Latency time.Duration
	// SlowShare of the requests, from 0 to 1, also wait between SlowMin and SlowMax before the API server gets them.
	// If both of those are zero, they are 3 s and 6 s.
	SlowShare        float64
	SlowMin, SlowMax time.Duration
	// ThrottledShare of the requests get a 429.
	ThrottledShare float64
	// Seed decides which requests are slow or throttled, by the order in which they come.
	Seed uint64
	// ExpireWatches cuts the open watches, and lets none be resumed.
	ExpireWatches bool
}

// Flags returns the flags that set the conditions.
func (c *Conditions) Flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("front", pflag.ContinueOnError)
	flags.DurationVar(&c.Latency, "api-latency", c.Latency, "the round trip to the API server")
	flags.Float64Var(&c.SlowShare, "api-slow-share", c.SlowShare, "the share of requests that are slow, from 0 to 1")
	flags.DurationVar(&c.SlowMin, "api-slow-min", c.SlowMin, "the least that a slow request takes (3s if neither this nor the most is set)")
	flags.DurationVar(&c.SlowMax, "api-slow-max", c.SlowMax, "the most that a slow request takes (6s if neither this nor the least is set)")
	flags.Float64Var(&c.ThrottledShare, "api-throttled-share", c.ThrottledShare, "the share of requests that get a 429, from 0 to 1")
	flags.Uint64Var(&c.Seed, "api-seed", c.Seed, "decides which requests are slow or throttled")
	flags.BoolVar(&c.ExpireWatches, "api-expire-watches", c.ExpireWatches, "cut the open watches, and let none be resumed")
	return flags
}

// Args returns the flags that give these conditions.
func (c Conditions) Args() (args []string) {
	c.Flags().VisitAll(func(flag *pflag.Flag) { args = append(args, "--"+flag.Name+"="+flag.Value.String()) })
	return args
}

// Validate says what makes no sense.
func (c Conditions) Validate() error {
	switch {
	case c.Latency < 0:
		return errors.New("the latency cannot be negative")
	case c.SlowMin < 0 || c.SlowMax < c.SlowMin:
		return fmt.Errorf("a slow request cannot take from %s to %s", c.SlowMin, c.SlowMax)
	}
	return cmp.Or(checkShare("slow", c.SlowShare), checkShare("throttled", c.ThrottledShare))
}

func checkShare(kind string, share float64) error {
	if share >= 0 && share <= 1 {
		return nil
	}
	return fmt.Errorf("the share of %s requests is %v, and must be from 0 to 1", kind, share)
}

// fate is what happens to one request on its way to the API server.
type fate struct {
	delay     time.Duration
	throttled bool
}

func (c Conditions) draw(dice *rand.Rand) fate {
	drawn := fate{delay: c.Latency / 2, throttled: dice.Float64() < c.ThrottledShare}
	if dice.Float64() < c.SlowShare {
		least, most := c.SlowMin, c.SlowMax
		if most == 0 {
			least, most = usualLeast, usualMost
		}
		drawn.delay += least + time.Duration(dice.Float64()*float64(most-least))
	}
	return drawn
}
