package page

import "goipm/report/table"

// Paragraph is running text.
type Paragraph string

// Linked is a paragraph with a link to a section. The link's words are the section's title.
type Linked struct{ Before, Section, After string }

// Heading divides a section.
type Heading string

// Warning is a paragraph that the reader must not miss.
type Warning string

// List is a list of sentences.
type List []string

// NotMeasured stands where a figure or a chart would be.
type NotMeasured struct {
	What   string // such as "Peak memory"
	Reason string // in lower case, without a full stop; it should name the remedy
}

// Facts is a row of headline figures.
type Facts []Fact

// Properties is a list of names, each with its value beside it.
type Properties []Fact

// Fact is a value and its name.
type Fact struct {
	Label string
	Value table.Cell
}

// Columns sets blocks side by side where the window is wide enough.
type Columns []Block

// Stack sets blocks one below the other, as one of Columns.
type Stack []Block

// Details hides blocks until the reader asks for them. They are printed.
type Details struct {
	Summary string
	Blocks  []Block
}

// Verdict is the sentence that a page opens with.
type Verdict struct {
	Text string
	Tone table.Tone
	Tags []Tag // the facts of the run, in a line below
}

// Tag is a few words. One with a tone is set as a badge.
type Tag struct {
	Text    string
	Tone    table.Tone
	Section string // the title of the section that it links to; may be ""
}

// Tree is a hierarchy of efficiencies, each with a bar and a line that explains it.
type Tree struct {
	Title, Caption string
	Columns        [2]string // the headings of a node's values
	Nodes          []Node    // each followed by its children
}

// Node is one efficiency. The bar shows the first value.
type Node struct {
	Depth          int
	Title, Meaning string
	Values         [2]table.Cell
	Note           string // follows the meaning, such as why there is no value
	Mark           string // a badge, such as "largest loss"
}

// Card is one finding.
type Card struct {
	Title    string
	Badge    string
	Where    []Fact
	Cause    string
	Evidence string
	Advice   string
	Section  string // the title of a section that has more; may be ""
}

func (b Paragraph) view() (string, any)   { return "paragraph", string(b) }
func (b Linked) view() (string, any)      { return "linked", b }
func (b Heading) view() (string, any)     { return "heading", string(b) }
func (b Warning) view() (string, any)     { return "warning", string(b) }
func (b List) view() (string, any)        { return "list", b }
func (b NotMeasured) view() (string, any) { return "absent", b }
func (b Facts) view() (string, any)       { return "facts", b }
func (b Properties) view() (string, any)  { return "properties", b }
func (b Columns) view() (string, any)     { return "columns", b }
func (b Stack) view() (string, any)       { return "stack", b }
func (b Details) view() (string, any)     { return "details", b }
func (b Verdict) view() (string, any)     { return "verdict", b }
func (b Tree) view() (string, any)        { return "tree", b }
func (b Card) view() (string, any)        { return "card", b }
