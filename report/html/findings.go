package html

import (
	"goipm/report/analysis"
	"goipm/report/findings"
	"goipm/report/html/page"
	"goipm/report/profile"
	"goipm/report/table"
)

// findingsSection gives every finding with its evidence.
func findingsSection(r *analysis.Report) []page.Block {
	if len(r.Findings) == 0 {
		return nil
	}
	blocks := []page.Block{page.Paragraph("The causes of lost time, the costliest first. The ranks named are those that cause a loss, not those that wait.")}
	for _, finding := range r.Findings {
		blocks = append(blocks, findingCard(r, finding))
	}
	return blocks
}

func findingCard(r *analysis.Report, f findings.Finding) page.Card {
	severity := table.Value(profile.Value{Number: f.Severity, Known: true, Estimate: f.Estimate}, table.Percent)
	card := page.Card{Title: f.Title, Badge: severity.Text + " of core time", Evidence: f.Evidence, Advice: f.Advice}
	if len(f.Ranks) > 0 {
		card.Where = append(card.Where, page.Fact{Value: table.Text(f.Ranks.Phrase())})
	}
	if f.Call != "" {
		card.Where = append(card.Where, page.Fact{Label: "in", Value: table.Code(f.Call)})
	}
	if site := f.SiteName(r.Summary); site != "" {
		card.Where = append(card.Where, page.Fact{Label: "at", Value: table.Code(site)})
	}
	if f.Region != "" && f.Region != profile.NoRegion {
		card.Where = append(card.Where, page.Fact{Label: "region", Value: table.Code(profile.RegionName(f.Region))})
	}
	return card
}

// warningsSection lists what the reader must know before trusting the figures.
func warningsSection(r *analysis.Report) []page.Block {
	var list page.List
	for _, note := range r.Summary.Notes() {
		list = append(list, sentence(note))
	}
	if list == nil {
		return nil
	}
	return []page.Block{list}
}
