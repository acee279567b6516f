package epilog

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"goipm/report/safetext"
)

const mostLines, longestLine = 40, 1024

// readLines reads to the end, and keeps the start of the first lines.
func readLines(text io.Reader) (lines []string) {
	reader := bufio.NewReaderSize(text, longestLine)
	for continues := false; ; {
		line, more, err := reader.ReadLine()
		if err != nil {
			return lines
		}
		if !continues && len(lines) < mostLines {
			lines = append(lines, string(line))
		}
		continues = more
	}
}

func (s settings) say(out io.Writer, job string, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	start := "goipm:"
	if s.messages != "" {
		file, err := openTrusted(s.messages, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
		if err != nil {
			return fmt.Errorf("%w; MESSAGES must name a file in a folder of root's", err)
		}
		defer file.Close() //nolint:errcheck // there is nobody to tell
		host, _ := os.Hostname()
		out, start = file, time.Now().Format(time.RFC3339)+" "+host
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(safetext.Line(fmt.Sprintf("%s job %s: %s", start, job, line)) + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}
