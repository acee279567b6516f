package trace

import (
	"fmt"
	"strings"

	"goipm/internal/quantity"
)

const (
	defaultLimit  = 1e9
	smallestLimit = 4096
)

// parseLimit reads IPM_TRACE_LIMIT. With an error it returns the default.
func parseLimit(text string) (int64, error) {
	if strings.TrimSpace(text) == "" {
		return defaultLimit, nil
	}
	limit, ok := quantity.Bytes(text)
	if !ok || limit < smallestLimit {
		return defaultLimit, fmt.Errorf("IPM_TRACE_LIMIT=%q is not valid; use a size of 4KiB or more, such as 500MB. Going on with 1GB", text)
	}
	return int64(min(limit, 1<<62)), nil
}
