package workload

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// hostPattern is a name with *, ? and ranges of numbers as Slurm and pdsh write them: rack?n[01-16,20].
// It is matched and never expanded, so the size of a range costs nothing.
type hostPattern []hostPiece

// hostPiece is numbers if it has any, and else one character.
type hostPiece struct {
	character byte
	numbers   []numberRange
}

// numberRange is numbers that are padded with zeros to a width.
type numberRange struct {
	first, last uint64
	width       int
}

// parseHosts reads patterns that are parted by commas or blanks.
func parseHosts(list string) ([]hostPattern, error) {
	patterns := []hostPattern{nil}
	for rest := strings.ToLower(list); rest != ""; {
		piece := hostPiece{character: rest[0]}
		switch rest = rest[1:]; piece.character {
		case ',', ' ', '\t', '\r', '\n':
			patterns = append(patterns, nil)
			continue
		case ']', '{', '}':
			return nil, fmt.Errorf("the %c has no meaning there", piece.character)
		case '[':
			inside, after, closed := strings.Cut(rest, "]")
			if !closed {
				return nil, errors.New("a [ is not closed")
			}
			var err error
			if piece.numbers, err = parseRanges(inside); err != nil {
				return nil, err
			}
			rest = after
		}
		patterns[len(patterns)-1] = append(patterns[len(patterns)-1], piece)
	}
	if patterns = slices.DeleteFunc(patterns, func(p hostPattern) bool { return p == nil }); len(patterns) == 0 {
		return nil, errors.New("it names no host")
	}
	return patterns, nil
}

func parseRanges(list string) ([]numberRange, error) {
	var ranges []numberRange
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(item), "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.ParseUint(from, 10, 64)
		last, err2 := strconv.ParseUint(to, 10, 64)
		if err1 != nil || err2 != nil || first > last {
			return nil, fmt.Errorf("%q is not a number or a rising range of numbers", item)
		}
		ranges = append(ranges, numberRange{first, last, len(from)})
	}
	return ranges, nil
}

func (r numberRange) has(digits string) bool {
	n, err := strconv.ParseUint(digits, 10, 64)
	return err == nil && r.first <= n && n <= r.last && (len(digits) == r.width || len(digits) > r.width && digits[0] != '0')
}

// matches takes a name in lower case. The pattern may leave out its domain.
func (p hostPattern) matches(name string) bool {
	if len(p) == 0 {
		return name == "" || name[0] == '.'
	}
	switch piece := p[0]; {
	case piece.numbers != nil:
		for n := 1; n <= len(name) && '0' <= name[n-1] && name[n-1] <= '9'; n++ {
			if slices.ContainsFunc(piece.numbers, func(r numberRange) bool { return r.has(name[:n]) }) && p[1:].matches(name[n:]) {
				return true
			}
		}
		return false
	case piece.character == '*':
		return p[1:].matches(name) || name != "" && p.matches(name[1:])
	default:
		return name != "" && (piece.character == '?' || piece.character == name[0]) && p[1:].matches(name[1:])
	}
}
