package page

import "goipm/report/table"

// Outline is a tree whose rows have figures in columns, and open at a click. It needs no script.
type Outline struct {
	Title, Caption string
	Columns        []string // the heading of the words, and then those of the figures
	Branches       []Branch
}

// Branch is a row of an Outline, with those below it.
type Branch struct {
	Words    []Word // each leads to the next
	Figures  []table.Cell
	Open     bool
	Branches []Branch
}

// Word is a name from the program.
type Word struct {
	Text, Hint    string
	Faint, Strong bool
}

func (b Outline) view() (string, any) { return "outline", b }
