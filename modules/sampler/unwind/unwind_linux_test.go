package unwind

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"goipm/test/harness"
)

// The functions of a made-up program, each 0x100 long, by their rules.
const (
	framed    = 0x1000
	frameless = 0x1100 // leaves the frame pointer alone
	clobbers  = 0x1200 // saves the frame pointer, and uses it for data
	start     = 0x1300
	assembly  = 0x1400 // moves the stack pointer, and does not say so
)

func madeUp(pc uint64) Rule {
	rule := Rule{Function: pc &^ 0xff, ra: saved{onStack, -8}}
	switch rule.Function {
	case framed:
		rule.base, rule.offset, rule.fp = framePointer, 16, saved{onStack, -16}
	case frameless:
		rule.base, rule.offset = stackPointer, 8
	case clobbers:
		rule.base, rule.offset, rule.fp = stackPointer, 24, saved{onStack, -16}
	case assembly:
		rule.base, rule.offset, rule.bare = stackPointer, 8, true
	case start:
		rule.outermost = true
	default:
		return Rule{}
	}
	return rule
}

func TestStacksEndWhereACallerIsNotCertain(t *testing.T) {
	const sp, far = 0x7000, 0x9000
	words := func(values ...uint64) []byte {
		stack, _ := binary.Append(nil, binary.LittleEndian, values)
		return stack
	}
	for name, c := range map[string]struct {
		Sample
		want []uint64
		cut  bool
	}{
		"frame pointers all the way": {
			Sample{PC: framed, FP: far, Chain: []uint64{framed + 9, start + 9}}, []uint64{framed, framed + 8, start + 8}, false,
		},
		"the caller that the kernel skips": {
			Sample{PC: frameless, FP: far, Stack: words(framed + 5), Chain: []uint64{start + 9}}, []uint64{frameless, framed + 4, start + 8}, false,
		},
		"that caller cannot be read": {
			Sample{PC: frameless, FP: far, Chain: []uint64{start + 9}}, []uint64{frameless}, true,
		},
		"a chain that starts from data": {
			Sample{PC: clobbers, FP: 0xdada, Stack: words(0, far, framed+5), Chain: []uint64{start + 9}}, []uint64{clobbers, framed + 4}, true,
		},
		"a caller without a frame, beyond the copy": {
			Sample{PC: framed, FP: far, Chain: []uint64{frameless + 9, start + 9}}, []uint64{framed, frameless + 8}, true,
		},
		"an address that is no code": {
			Sample{PC: framed, FP: far, Chain: []uint64{0xbad0, start + 9}}, []uint64{framed}, true,
		},
		"an old return address under assembly": {
			Sample{PC: assembly, Stack: words(frameless+5, 0xdada)}, []uint64{assembly}, true,
		},
		"endless recursion": {
			Sample{PC: framed + 8, FP: far, Chain: slices.Repeat([]uint64{framed + 9}, 20)}, slices.Repeat([]uint64{framed + 8}, 8), true,
		},
	} {
		c.SP = sp
		if got, cut := Walk(&c.Sample, madeUp, make([]uint64, 0, 8)); !slices.Equal(got, c.want) || cut != c.cut {
			t.Errorf("%s: got %x, cut %v; want %x, cut %v", name, got, cut, c.want, c.cut)
		}
	}
}

const loadedAt = 0x7f0000000000

// loadLibc returns the system's C library as it would lie in memory.
func loadLibc(t *testing.T) (path string, image []byte) {
	t.Helper()
	path = strings.TrimSpace(harness.Bare(t, []string{"cc", "-print-file-name=libc.so.6"}).Succeeded().Stdout)
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	file, err := elf.NewFile(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range file.Progs {
		if p.Type == elf.PT_LOAD {
			image = append(append(image, make([]byte, p.Vaddr-uint64(len(image)))...), content[p.Off:][:p.Filesz]...)
		}
	}
	return path, image
}

func codeOf(image []byte) *Code {
	code := NewCodeOfLines(func(address uint64, into []byte) bool {
		return address-loadedAt < uint64(len(image)) && copy(into, image[address-loadedAt:]) == len(into)
	}, slices.Values(bytes.Split(fmt.Appendf(nil, "%x-%x r--p 00000000 08:01 77 /lib/libc\n%[2]x-%x r-xp 00001000 08:01 77 /lib/libc\n", loadedAt, loadedAt+4096, loadedAt+len(image)), []byte("\n"))))
	code.Meet(loadedAt + 4096)
	return code
}

func TestRulesAgreeWithReadelf(t *testing.T) {
	path, image := loadLibc(t)
	code, compared := codeOf(image), 0
	names := map[base]string{stackPointer: "rsp", framePointer: "rbp"}
	if runtime.GOARCH == "arm64" {
		names = map[base]string{stackPointer: "sp", framePointer: "x29"}
	}
	inRegister := regexp.MustCompile(` \(\w+\)`)
	var columns []string
	var end uint64
	for line := range strings.Lines(harness.Bare(t, []string{"readelf", "--debug-dump=frames-interp,no-follow-links", path}).Stdout) {
		fields := strings.Fields(inRegister.ReplaceAllString(line, ""))
		switch {
		case len(fields) < 2:
		case fields[0] == "LOC":
			columns = fields
		case len(fields[0]) != 16:
			_, last, _ := strings.Cut(line, "..") // a CIE has no range
			end, _ = strconv.ParseUint(strings.TrimSpace(last), 16, 64)
		default:
			address, _ := strconv.ParseUint(fields[0], 16, 64)
			if address >= end {
				continue
			}
			rule, want := code.Rule(loadedAt+address), map[string]string{}
			for i, field := range fields {
				if strings.HasPrefix(field, "c-") || strings.HasPrefix(field, "c+") || i == 1 && slices.Contains([]string{names[stackPointer], names[framePointer]}, strings.Split(field, "+")[0]) {
					want[columns[i]] = field
				}
			}
			got := map[string]string{}
			if names[rule.base] != "" {
				got["CFA"] = fmt.Sprintf("%s%+d", names[rule.base], rule.offset)
			}
			for column, where := range map[string]saved{names[framePointer]: rule.fp, "ra": rule.ra} {
				if where.how == onStack {
					got[column] = fmt.Sprintf("c%+d", where.offset)
				}
			}
			for _, column := range []string{"CFA", names[framePointer], "ra"} {
				if got[column] != want[column] {
					t.Fatalf("%s at %#x: got %q, want %q", column, address, got[column], want[column])
				}
			}
			compared++
		}
	}
	if compared < 5000 {
		t.Errorf("only %d rows were compared", compared)
	}
}

func TestDamagedTablesDoNotPanic(t *testing.T) {
	_, image := loadLibc(t)
	header := int(findHeader(codeOf(image).tables.memory, loadedAt) - loadedAt)
	random, found := rand.New(rand.NewPCG(3, 4)), 0
	for range 10 {
		for range 3000 {
			image[header+12+random.IntN(min(len(image)-header-12, 160<<10))] = byte(random.Uint32())
		}
		code := codeOf(image)
		for range 3000 {
			if code.Rule(loadedAt+random.Uint64N(uint64(header))).Function != 0 {
				found++
			}
		}
	}
	if found == 0 {
		t.Error("no rule was found, so nothing was tried")
	}
}
