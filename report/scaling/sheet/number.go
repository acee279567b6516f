package sheet

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Mark is a decimal mark.
type Mark string

// The marks. Under Unsure a number that either mark would read differently is an error.
const (
	Unsure Mark = ""
	Point  Mark = "."
	Comma  Mark = ","
)

var (
	withPoint = regexp.MustCompile(`^\+?(\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3}|[1-9]\d{0,2}([ '’_]\d{3})+)?(\.\d*)?([eE][-+]?\d+)?$`)
	withComma = regexp.MustCompile(`^\+?(\d+|[1-9]\d{0,2}(\.\d{3})+|[1-9]\d{0,2}([ '’_]\d{3})+)?(,\d*)?([eE][-+]?\d+)?$`)
	digits    = regexp.MustCompile(`[\d.,]*\d`)
	timePart  = regexp.MustCompile(`^(.*?[\d.,]) ?([a-df-zμ][a-z]*)\.? ?`)
)

func (m Mark) parse(text string) (float64, bool) {
	pattern, plain := withPoint, strings.NewReplacer(",", "", " ", "", "'", "", "’", "", "_", "")
	if m == Comma {
		pattern, plain = withComma, strings.NewReplacer(",", ".", ".", "", " ", "", "'", "", "’", "", "_", "")
	}
	if !pattern.MatchString(text) {
		return 0, false
	}
	number, err := strconv.ParseFloat(plain.Replace(text), 64)
	return number, err == nil
}

// FindMark learns the decimal mark from the values that only one mark can read.
// Without any, it goes by the separator, as a spreadsheet does.
func (s *Sheet) FindMark(values []Cell) Mark {
	points, commas, anyComma := false, false, false
	for _, cell := range values {
		for _, number := range digits.FindAllString(cell.Text, -1) {
			_, point := Point.parse(number)
			_, comma := Comma.parse(number)
			points, commas = points || point && !comma, commas || comma && !point
			anyComma = anyComma || strings.Contains(number, ",")
		}
	}
	switch {
	case points && commas:
		return Unsure
	case commas, !points && anyComma && s.Separator == ';':
		return Comma
	case points, !anyComma && s.Separator != ';':
		return Point
	}
	return Unsure
}

// Number reads a number that is not negative.
func (m Mark) Number(text string) (float64, error) {
	point, byPoint := Point.parse(text)
	comma, byComma := Comma.parse(text)
	switch {
	case m == Unsure && byPoint && byComma && point != comma:
		return 0, fmt.Errorf("could be %g or %g; say which with --decimal point or --decimal comma", point, comma)
	case byPoint && m != Comma:
		return point, nil
	case byComma && m != Point:
		return comma, nil
	case byPoint || byComma:
		return 0, fmt.Errorf("does not have %q as its decimal mark", string(m))
	case strings.HasPrefix(text, "-") || strings.HasPrefix(text, "−"):
		return 0, errors.New("is negative")
	}
	return 0, errors.New("is not a number")
}

// Count reads a whole number from 1 to limit. Whatever the mark, 1.024 can only be 1024.
func (m Mark) Count(text string, limit int) (int, error) {
	whole := func(x float64) bool { return x >= 1 && x <= float64(limit) && x == math.Trunc(x) }
	point, byPoint := Point.parse(text)
	comma, byComma := Comma.parse(text)
	switch byPoint, byComma = byPoint && whole(point), byComma && whole(comma); {
	case byPoint && byComma:
		number, err := m.Number(text)
		return int(number), err
	case byPoint:
		return int(point), nil
	case byComma:
		return int(comma), nil
	}
	return 0, fmt.Errorf("is not a whole number from 1 to %d", limit)
}

// TimeUnit returns the seconds in a unit such as "ms" or "min"; 0 for any other word.
func TimeUnit(name string) float64 {
	switch strings.ToLower(name) {
	case "ns":
		return 1e-9
	case "us", "μs", "usec":
		return 1e-6
	case "ms", "msec", "milliseconds":
		return 1e-3
	case "s", "sec", "secs", "second", "seconds":
		return 1
	case "m", "min", "mins", "minute", "minutes":
		return 60
	case "h", "hr", "hrs", "hour", "hours":
		return 3600
	case "d", "day", "days":
		return 86400
	}
	return 0
}

// Seconds reads a time: a number of the given unit, "1m23.4s", "250 ms", "1:02:03" or Slurm's "1-01:02:03".
func (m Mark) Seconds(text string, unit float64) (float64, error) {
	if strings.Contains(text, ":") {
		return readClock(text)
	}
	text = strings.ToLower(text)
	if !timePart.MatchString(text) {
		number, err := m.Number(text)
		return number * unit, err
	}
	total := 0.0
	for text != "" {
		part := timePart.FindStringSubmatch(text)
		if part == nil || TimeUnit(part[2]) == 0 {
			return 0, errors.New("is not a time, such as 12.5, 250 ms or 1:02:03")
		}
		number, err := m.Number(part[1])
		if err != nil {
			return 0, err
		}
		total, text = total+number*TimeUnit(part[2]), text[len(part[0]):]
	}
	return total, nil
}

var clock = regexp.MustCompile(`^(?:(?:(\d+)-)?(\d+):)?(\d+):([0-5]\d)([.,]\d+)?$`)

func readClock(text string) (float64, error) {
	part := clock.FindStringSubmatch(text)
	switch {
	case part == nil:
		return 0, errors.New("is not a time, such as 12.5, 250 ms or 1:02:03")
	case part[2] == "" && part[5] == "":
		return 0, fmt.Errorf("could be hours or minutes; write %s:00 or 0:%[1]s", text)
	}
	total := 0.0
	for i, unit := range []float64{86400, 3600, 60, 1, 1} {
		number, _ := strconv.ParseFloat("0"+strings.Replace(part[i+1], ",", ".", 1), 64) // the pattern has checked it
		total += number * unit
	}
	return total, nil
}
