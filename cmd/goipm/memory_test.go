package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/gzip"
)

// A swollen log is written so that n, its size, costs few bytes once compressed.
type swollen struct {
	*bufio.Writer
	n int
}

// each writes a line n times, with its number for %[1]d.
func (w swollen) each(n int, line string) swollen {
	var err error // ends the writing once the log has been refused
	for i, numbered := 1, strings.Contains(line, "%"); i <= n && err == nil; i++ {
		if numbered {
			_, err = fmt.Fprintf(w, line, i)
		} else {
			_, err = w.WriteString(line)
		}
	}
	return w
}

func (w swollen) text(text string) swollen { return w.each(1, text) }

// task opens a rank of the largest job that a log may declare.
func (w swollen) task(rank int) swollen {
	return w.text(fmt.Sprintf(`<task mpi_rank="%d" mpi_size="4194304" goipm_format="1"><perf wtime="1e6" mtime="1"/>`, rank))
}

func (w swollen) ranks(n int, content func(rank int)) {
	for rank := range n {
		w.task(rank)
		content(rank)
		w.text("</task>")
	}
}

func (w swollen) rank(content func()) { w.ranks(1, func(int) { content() }) }

// nested writes regions 1 to 250, each inside the one before.
func (w swollen) nested(name string) swollen {
	w.text(`<process nested_regions="1"/>`)
	for i := 1; i <= 250; i++ {
		w.text(fmt.Sprintf(`<subregion name="%s" index="%d" parent="%d" wtime="1" mtime="1"/>`, name, i, i-1))
	}
	return w
}

const (
	someCall = `<func name="MPI_%[1]d" count="1" bytes="8">1</func>`
	someSite = `<site id="%[1]d" object="0" address="%[1]d"/>`
	times    = ` count="1" flow="sends">1 1 1</hent>`
)

func long(n int) string { return strings.Repeat("&lt;", n) }

// swollenLogs has each way in which a log can be made to take memory, with a size that would take gigabytes.
func swollenLogs() map[string]struct {
	huge  int
	write func(w swollen)
} {
	return map[string]struct {
		huge  int
		write func(w swollen)
	}{
		"peers": {4_000_000, func(w swollen) {
			w.rank(func() { w.text("<hash>").each(w.n, `<hent call="MPI_Send" orank="%[1]d"`+times) })
		}},
		"functions in the table": {500_000, func(w swollen) {
			w.rank(func() { w.text("<hash>").each(w.n, `<hent call="MPI_%[1]d"`+times) })
		}},
		"call sites": {500_000, func(w swollen) {
			w.rank(func() {
				w.each(w.n, someSite).text("<hash>").each(w.n, `<hent call="MPI_Send" callsite="%[1]d"`+times)
			})
		}},
		"calls in regions": {2000, func(w swollen) {
			w.rank(func() {
				for i := range w.n {
					w.text(fmt.Sprintf(`<regions><region label="%d" wtime="1" mtime="1">`, i)).each(1000, someCall).text("</regions>")
				}
			})
		}},
		"calls in a log of IPM": {3_000_000, func(w swollen) {
			w.text(`<task mpi_rank="0" mpi_size="1"><perf wtime="1" mtime="1"/><regions><region label="a">`).each(w.n, someCall).text("</task>")
		}},
		"calls in nested regions": {100_000, func(w swollen) {
			w.rank(func() {
				w.nested("a").text(`<subregion index="251" parent="250">`).each(w.n, strings.ReplaceAll(someCall, "func", "call"))
			})
		}},
		"long paths of regions": {60_000, func(w swollen) {
			w.rank(func() { w.nested(long(1000)).each(w.n, `<subregion name="%[1]d" index="1000%[1]d" parent="250"/>`) })
		}},
		"counters": {60_000, func(w swollen) {
			w.rank(func() {
				w.each(w.n, `<subregion name="%[1]d" index="%[1]d" wtime="1" mtime="1"/>`).text("<counters>")
				for event := range 60 {
					w.each(w.n, fmt.Sprint(`<counters_count event="e`, event, `" region="%[1]d" total="1"/>`))
				}
			})
		}},
		"file calls in nested regions": {500_000, func(w swollen) {
			w.rank(func() { w.nested("a").text("<io>").each(w.n, `<io_region name="read" count="1" region="250"/>`) })
		}},
		"files": {4_000_000, func(w swollen) {
			w.rank(func() { w.text("<io>").each(w.n, `<io_file path="%[1]d" reads="1"/>`) })
		}},
		"threads": {4_000_000, func(w swollen) {
			w.rank(func() {
				w.text(`<openmp threads="4000000"><openmp_parallel wall="1">`).each(w.n, `<openmp_member useful="1"/>`)
			})
		}},
		"parallel regions": {1_000_000, func(w swollen) {
			w.rank(func() { w.each(w.n, someSite).text("<openmp>").each(w.n, `<openmp_parallel site="%[1]d" wall="1"/>`) })
		}},
		"samples": {2_000_000, func(w swollen) {
			w.rank(func() {
				w.each(w.n, someSite).text("<samples>").each(w.n, `<samples_stack sites="%[1]d 1 2 3 4 5 6 7 %[1]d" count="1" time="1"/>`)
			})
		}},
		"stacks that share no caller": {500_000, func(w swollen) {
			w.rank(func() {
				w.each(1000, someSite).text("<samples>")
				for i := range w.n {
					w.text(fmt.Sprintf(`<samples_stack sites="%s%d %d" count="1" time="1"/>`, strings.Repeat("1 2 3 4 ", 7), 1+i%1000, 1+i/1000))
				}
			})
		}},
		"deep stacks": {1000, func(w swollen) {
			w.rank(func() {
				w.each(w.n, someSite).text("<samples>").each(w.n, `<samples_stack sites="`+strings.Repeat("1 ", 100_000)+`%[1]d" count="1" time="1"/>`)
			})
		}},
		"pending calls": {4_000_000, func(w swollen) {
			w.rank(func() {
				w.text(`<process unfinished="1"/>`).each(w.n, `<pending tid="%[1]d" call="MPI_Recv" peers="%[1]d" time="9"/>`)
			})
		}},
		"peers of pending calls": {2000, func(w swollen) {
			w.rank(func() { w.each(w.n, `<pending call="MPI_Waitall" peers="`+strings.Repeat("1 ", 100_000)+`"/>`) })
		}},
		"one long name in many rows": {40_000, func(w swollen) {
			w.rank(func() {
				w.text(`<object id="0" path="`+long(w.n)+`"/>`).each(16000, someSite).text("<hash>").each(16000, `<hent call="MPI_Send" callsite="%[1]d"`+times)
			})
		}},
		"a long name after the ranks": {1_000_000, func(w swollen) {
			w.rank(func() {
				w.text(`<object id="0" path="a"/>`).each(1, someSite).text("<hash>").each(2000, `<hent call="MPI_%[1]d" callsite="1"`+times)
			})
			w.text(`<place object="a" address="1" function="` + long(w.n) + `"/>`)
		}},
		"long names": {2000, func(w swollen) {
			w.rank(func() { w.each(w.n, `<site id="%[1]d" function="%[1]d`+strings.Repeat("x", 1<<20)+`"/>`) })
		}},
		"warnings": {100, func(w swollen) {
			w.rank(func() {})
			w.each(w.n, "<warning>%[1]d"+strings.Repeat("\x01", 3<<20)+"</warning>")
		}},
		"inlined frames": {4_000_000, func(w swollen) {
			w.rank(func() {})
			w.text(`<place object="a">`).each(w.n, "<frame/>")
		}},
		"long hosts of many ranks": {2000, func(w swollen) {
			w.ranks(w.n, func(int) { w.text("<host>").each(1<<14, strings.Repeat("x", 64)) })
		}},
		"other regions on each rank": {16000, func(w swollen) {
			w.ranks(w.n, func(rank int) {
				w.text(fmt.Sprintf(`<regions><region label="%d" wtime="1" mtime="1">`, rank)).each(400, someCall)
			})
		}},
	}
}

// swell writes a log through two layers of gzip, which leave little of it.
func swell(stored io.Writer, n int, write func(swollen)) error {
	outer := gzip.NewWriter(stored)
	inner, _ := gzip.NewWriterLevel(outer, gzip.BestSpeed)
	w := swollen{bufio.NewWriter(inner), n}
	write(w.text("<ipm_job_profile>"))
	return errors.Join(w.text("</ipm_job_profile>").Flush(), inner.Close(), outer.Close())
}

func saveSwollen(t testing.TB, path string, n int, write func(swollen)) {
	t.Helper()
	if err := writeOutput(nil, path, nil, func(w io.Writer) error { return swell(w, n, write) }); err != nil {
		t.Fatal(err)
	}
}

func TestLogThatWouldTakeGigabytesIsRefusedInOneLine(t *testing.T) {
	if testing.Short() {
		t.Skip("the logs are too long for the race detector")
	}
	// These reach every limit between them. The other kinds take seconds each, and BenchmarkMemory tries them.
	for _, name := range []string{
		"threads", "long names", "inlined frames", "peers of pending calls", "functions in the table", "calls in nested regions",
		"long paths of regions", "file calls in nested regions", "deep stacks", "a long name after the ranks",
		"long hosts of many ranks", "other regions on each rank",
	} {
		kind := swollenLogs()[name]
		log, piped := io.Pipe()
		go func() { piped.CloseWithError(swell(piped, kind.huge, kind.write)) }()
		var stderr strings.Builder
		status := execute([]string{"parse", "-f", "json", "-"}, log, io.Discard, &stderr)
		if got := stderr.String(); status != 1 || strings.Count(got, "\n") != 1 || !strings.Contains(got, "MB of memory") {
			t.Errorf("%s: status %d, %.300q", name, status, got)
		}
		_ = log.Close()
	}
}

func built(t testing.TB) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "goipm")
	if out, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return program
}

func TestWantOfMemoryUnderACapIsOneLine(t *testing.T) {
	program, log := built(t), filepath.Join(t.TempDir(), "peers.xml.gz")
	capped := func() (status int, stdout, stderr string) {
		var out, said strings.Builder
		command := exec.Command("sh", "-c", `ulimit -d 150000 && exec "$0" parse -f json /dev/fd/3 3<"$1"`, program, log)
		command.Stdout, command.Stderr, command.Env = &out, &said, append(os.Environ(), "GOMAXPROCS=1")
		_ = command.Run() // the status is judged below
		return command.ProcessState.ExitCode(), out.String(), said.String()
	}
	saveSwollen(t, log, 500_000, swollenLogs()["peers"].write)
	if status, _, stderr := capped(); status != 1 || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, "ulimit -d 150000") {
		t.Errorf("status %d, %.500q", status, stderr)
	}
	saveSwollen(t, log, 5, swollenLogs()["peers"].write)
	if status, stdout, stderr := capped(); status != 0 || !strings.Contains(stdout, `"ranks"`) || stderr != "" {
		t.Errorf("a log that fits: status %d, %.500q", status, stderr)
	}
	saveSwollen(t, log, 0, func(swollen) {})
	if status, _, stderr := capped(); status != 1 || !strings.Contains(stderr, "no <task>") {
		t.Errorf("a log without ranks: status %d, %.500q", status, stderr)
	}
}

// BenchmarkMemory finds, to within a quarter, the largest log of each kind that is not refused. It gives the
// peak resident memory of any command on that log, or on a larger one, over the 512 MB that one rank may take.
func BenchmarkMemory(b *testing.B) {
	program, kinds := built(b), swollenLogs()
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		b.Run(name, func(b *testing.B) {
			folder := b.TempDir()
			log := filepath.Join(folder, "log.xml.gz")
			peaks := map[bool]int64{} // by whether the log was read
			accepts := func(arguments ...string) bool {
				command := exec.Command(program, append(arguments, "-o", os.DevNull)...)
				read := command.Run() == nil
				usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
				peaks[read] = max(peaks[read], usage.Maxrss<<10)
				return read
			}
			for b.Loop() {
				refused, read := 2*kinds[name].huge, 0
				for n := kinds[name].huge; refused-read > max(read/4, 1); n = (read + refused) / 2 {
					if saveSwollen(b, log, n, kinds[name].write); accepts("parse", "-f", "text", log) {
						read = n
					} else {
						refused = n
					}
				}
				saveSwollen(b, log, read, kinds[name].write)
				for _, format := range []string{"html", "json", "csv", "cube", "pprof"} {
					accepts("parse", "-f", format, log)
				}
				accepts("parse", "--full", log)
				accepts("workload", "--no-cache", folder)
				b.ReportMetric(float64(read), "largest-read")
			}
			b.ReportMetric(float64(peaks[true])/512e6, "x-512MB-read")
			b.ReportMetric(float64(peaks[false])/512e6, "x-512MB-refused")
		})
	}
}
