package explain

import "github.com/muster-scheduler/muster/internal/screen"

// Outline has the words of Text without their layout, for the page.
type Outline struct {
	Headline    string   `json:"headline"`
	Message     string   `json:"message"`
	Numbers     []Row    `json:"numbers,omitempty"`
	SharesTitle string   `json:"sharesTitle,omitempty"`
	Shares      []Row    `json:"shares,omitempty"`
	InTheWay    []Row    `json:"inTheWay,omitempty"`
	Advice      []Advice `json:"advice,omitempty"`
}

// Row is one of a table with two columns.
type Row struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Advice is a Suggestion in words.
type Advice struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands,omitempty"`
}

// Outline leaves out who and when, which the page shows itself.
func (e *Explanation) Outline() Outline {
	o := Outline{Headline: headlines[e.Stage], Message: e.Message, Numbers: rowsOf(e.numbers()), InTheWay: rowsOf(e.blockerRows())}
	o.SharesTitle, o.Shares = e.Shares.title(), rowsOf(e.Shares.rows())
	for _, suggestion := range e.Suggestions {
		advice := Advice{Text: suggestion.sentence()}
		for _, change := range suggestion.Changes {
			for _, command := range change.Commands {
				advice.Commands = append(advice.Commands, shellLine(command))
			}
		}
		o.Advice = append(o.Advice, advice)
	}
	return o
}

func rowsOf(table [][]screen.Cell) (rows []Row) {
	for _, cells := range table {
		row := Row{Label: cells[0].Text}
		if len(cells) > 1 {
			row.Text = cells[1].Text
		}
		rows = append(rows, row)
	}
	return rows
}
