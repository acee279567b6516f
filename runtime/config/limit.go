package config

import (
	"fmt"
	"math"
	"strings"

	"goipm/internal/quantity"
)

// smallestLogLimit has room for the log's header, and for a rank's totals.
const smallestLogLimit = 50_000

// ReadLogLimit returns Config.LogLimit, which is 0 with an error.
func ReadLogLimit(getenv func(string) string) (int, error) {
	text := getenv("IPM_LOG_LIMIT")
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "":
		return 0, nil
	case "none", "off":
		return math.MaxInt, nil
	}
	switch size, ok := quantity.Bytes(text); {
	case !ok || size < smallestLogLimit:
		return 0, fmt.Errorf("IPM_LOG_LIMIT=%q is not valid; use none, or a size of 50kB or more, such as 10MB", text)
	case size >= math.MaxInt:
		return math.MaxInt, nil
	default:
		return int(size), nil
	}
}
