package html

import (
	"goipm/internal/analysis/callpath"
	"goipm/internal/number"
	"goipm/report/html/page"
)

const (
	treeNodes = 600  // the most that the call tree keeps
	openFrom  = 0.15 // the share of the time in MPI from which a branch starts open
)

// paths shows which parts of the program call MPI: as a list of callers, and as a tree.
func (r report) paths() []page.Block {
	callers := r.v.Callers()
	if callers.Len == 0 {
		return tables(callers)
	}
	root, figures := r.v.CallTree(treeNodes)
	tree := page.Outline{
		Title: "Call tree",
		Caption: "Each routine has the MPI calls that were made in it or in what it called, summed over ranks. Click a row to open or close it. " +
			"Grey names are the program's wrappers of MPI. Waiting is the time before the other ranks were ready; ~ marks an estimate.",
		Columns: []string{"Routine"},
	}
	for _, column := range figures(root).Columns {
		tree.Columns = append(tree.Columns, column.Title)
	}
	var branches func(*callpath.Node) []page.Branch
	branches = func(parent *callpath.Node) (list []page.Branch) {
		for _, node := range parent.Children {
			branch := page.Branch{Words: stepWords(node), Branches: branches(node)}
			branch.Open = node.Time >= openFrom*root.Time && len(node.Steps) > 0 && !node.Steps[len(node.Steps)-1].Wrapper
			for _, column := range figures(node).Columns {
				branch.Figures = append(branch.Figures, column.At(0).Show())
			}
			list = append(list, branch)
		}
		return list
	}
	tree.Branches = branches(root)
	return append(warned(callers), show(callers), tree)
}

func stepWords(node *callpath.Node) (words []page.Word) {
	const most = 12
	if node.Others > 0 {
		return []page.Word{{Text: number.Plural(node.Others, "shorter path"), Faint: true}}
	}
	for _, step := range node.Steps {
		word := page.Word{Text: step.Name, Faint: step.Wrapper, Strong: step.MPI}
		if step.From != nil && step.From.Location() != "" {
			word.Hint = "called at " + step.From.Location()
		}
		words = append(words, word)
	}
	if n := len(words); n > most+1 {
		words = append(append(words[:most/2], page.Word{Text: number.Count(n-most) + " more", Faint: true}), words[n-most/2:]...)
	}
	return words
}
