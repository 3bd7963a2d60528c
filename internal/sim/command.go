package sim

import (
	"slices"
	"strconv"

	"github.com/cockroachdb/datadriven"
)

// Command is what follows the verb of a transcript's line.
type Command struct {
	// Words have no value. Amounts are NAME=VALUE, for any name that is no option.
	Words, Amounts []string
	Options        map[string]string
	// Overlay is the lines below: YAML to lay over the objects that the command makes.
	Overlay string
}

// ParseCommand takes the names of the options that a transcript's language has.
func ParseCommand(data *datadriven.TestData, options ...string) Command {
	c := Command{Options: map[string]string{}, Overlay: data.Input}
	for _, arg := range data.CmdArgs {
		switch {
		case len(arg.Vals) == 0:
			c.Words = append(c.Words, arg.Key)
		case slices.Contains(options, arg.Key):
			c.Options[arg.Key] = arg.Vals[0]
		default:
			c.Amounts = append(c.Amounts, arg.Key+"="+arg.Vals[0])
		}
	}
	return c
}

// Number returns 0 for an option that is not given, and panics on one that is no number.
func (c Command) Number(option string) int {
	text, given := c.Options[option]
	number, err := strconv.Atoi(text)
	if given && err != nil {
		panic(err)
	}
	return number
}
