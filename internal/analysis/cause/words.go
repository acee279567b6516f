package cause

import (
	"fmt"
	"path"
	"strings"

	"goipm/internal/number"
	"goipm/report/findings"
	"goipm/report/profile"
)

// place is "refine (blame.c:26), called from step".
func (c *culprit) place() string {
	text := c.name()
	if at := c.frames[0]; at.File != "" && at.Line > 0 {
		text += fmt.Sprintf(" (%s:%d)", path.Base(at.File), at.Line)
	}
	if len(c.parts) > 0 {
		text += " and what it calls, above all " + strings.Join(c.parts, ", ")
	} else if len(c.frames) > 1 {
		text += ", called from " + c.frames[1].Function
	}
	return text
}

func (c *culprit) cause(sentence, saving string) *findings.Cause {
	return &findings.Cause{Source: c.frames[0], Frames: c.frames, Seconds: profile.Seconds(c.seconds), Text: sentence + saving}
}

// in says where the others wait, with a space before it.
func (r *run) in(f *findings.Finding) string {
	if origin, ok := f.Origin(r.paths); ok {
		return " in " + origin.String()
	}
	call := *f
	if call.RegionOfWork { // the sentence names that work itself
		call.Region, call.RegionOfWork = "", false
	}
	if where := call.WhereAmong(r.Summary, r.paths); where != "" {
		return " in " + where
	}
	return ""
}

func (r *run) saving(f *findings.Finding, change string) string {
	return fmt.Sprintf(" %s would save about %s of %s.", change, number.Seconds(f.Gain.Number), number.Seconds(r.Wall()))
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
