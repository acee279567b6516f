package profile

import (
	"cmp"
	"slices"
	"strings"
)

// MaxCommands bounds a job's different command lines. Past it they lose their arguments, and past it again all are one.
const MaxCommands = 32

// Commands are what a job's ranks ran.
type Commands struct {
	List   []Command // by their first ranks
	Detail CommandDetail
}

// Command is a command line and the ranks that ran it.
type Command struct {
	Text  string
	Ranks RankSet
}

// CommandDetail says how much of each command line is kept.
type CommandDetail int

// The details, from the most to the least.
const (
	WholeCommands CommandDetail = iota
	OnlyPrograms
	NoCommands
)

func (c *Commands) add(text string, ranks RankSet) {
	switch c.Detail {
	case WholeCommands:
	case OnlyPrograms:
		text, _, _ = strings.Cut(text, " ")
	case NoCommands:
		text = ""
	}
	i := slices.IndexFunc(c.List, func(known Command) bool { return known.Text == text })
	if i < 0 {
		i, c.List = len(c.List), append(c.List, Command{Text: strings.Clone(text)})
	}
	known := &c.List[i].Ranks
	if n := len(*known); len(ranks) == 1 && n > 0 && ranks[0].First >= (*known)[n-1].First {
		*known = known.extend(ranks[0]) // the usual order, and no copy
		return
	}
	*known = known.Union(ranks)
	slices.SortStableFunc(c.List, func(a, b Command) int { return cmp.Compare(a.Ranks[0].First, b.Ranks[0].First) })
	if len(c.List) > MaxCommands {
		c.coarsen(c.Detail + 1)
	}
}

func (c *Commands) coarsen(detail CommandDetail) {
	if detail > c.Detail {
		finer := *c
		*c = Commands{Detail: detail}
		c.merge(&finer)
	}
}

func (c *Commands) merge(other *Commands) {
	c.coarsen(other.Detail)
	for _, command := range other.List {
		c.add(command.Text, command.Ranks)
	}
}
