package sampler

import (
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"goipm/internal/perfevent"
	"goipm/modules"
	"goipm/modules/sampler/unwind"
	"goipm/record/event"
	"goipm/record/statefile"
	"goipm/report/profile"
	"goipm/test/harness"
)

func newState(t *testing.T) *statefile.State {
	t.Helper()
	state := statefile.InMemory()
	state.Note(settingsNote, settings{Rate: 100})
	return state
}

func collected(state *statefile.State) (samples *profile.Samples, count int64) {
	rank := &profile.Rank{}
	New().Collect(&modules.Collection{State: state, Rank: rank, Site: func(address uint64) int { return int(address) }})
	for _, stack := range rank.Samples.Stacks {
		count += stack.Count
	}
	return rank.Samples, count
}

func TestRatesAreRead(t *testing.T) {
	for text, want := range map[string]struct {
		rate      int
		complains bool
	}{
		"500": {500, false}, " 99 Hz": {99, false}, "On": {100, false}, "0": {0, false}, "OFF": {0, false},
		"-5": {0, true}, "often": {0, true}, "1e3": {0, true}, "1000000": {highestRate, true},
	} {
		if rate, complaint := readRate(text); rate != want.rate || (complaint != "") != want.complains {
			t.Errorf("%q: got %d and %q, want %+v", text, rate, complaint, want)
		}
	}
}

func TestAnEndlessRunKeepsEverySampleInBoundedSpace(t *testing.T) {
	state := newState(t)
	table, random := newTable(state, false), rand.New(rand.NewPCG(1, 1))
	const samples = 200_000
	stack := make([]uint64, 20)
	for range samples {
		for i := range stack {
			stack[i] = 1 + random.Uint64N(1<<30)
		}
		table.add(label{Region: uint16(random.IntN(4))}, stack, 1e7)
	}
	got, count := collected(state)
	if chunks := len(state.Find(stackSection)); count != samples || got.Lost != 0 || chunks > 88 {
		t.Errorf("got %d samples and %d lost in %d chunks", count, got.Lost, chunks)
	}
	for _, stack := range got.Stacks {
		if stack.Cut != (len(stack.Sites) < 20) {
			t.Fatalf("a stack of %d sites has Cut = %v", len(stack.Sites), stack.Cut)
		}
	}
}

func TestTheUnaskedTableIsSmallAndKeepsEverySample(t *testing.T) {
	state := newState(t)
	table, stack := newTable(state, true), make([]uint64, 25)
	for i := range uint64(20_000) {
		stack[0] = i + 1
		table.add(label{}, stack, 1e7)
	}
	if got, count := collected(state); count != 20_000 || len(state.Find(stackSection)) > 12 || len(got.Stacks[1000].Sites) != 25 {
		t.Errorf("got %d samples in %d chunks", count, len(state.Find(stackSection)))
	}
}

func TestTheUnaskedRateFallsAndItsPeriodVaries(t *testing.T) {
	p := pace{rate: defaultRate, unasked: true}
	for run, want := range map[time.Duration]time.Duration{0: 10, 2 * time.Second: 20, time.Minute: 160, 1000 * time.Hour: 320} {
		p.age(run)
		periods := map[time.Duration]bool{}
		for range 100 {
			next := p.firstPlan(true)
			periods[next.period] = true
			if held := time.Duration(next.size/(next.copy+largestRest)) * next.period; (next.period-want*time.Millisecond).Abs() > want*time.Millisecond/5 || p.nap(next) >= held {
				t.Fatalf("after %v: got %+v and a nap of %v", run, next, p.nap(next))
			}
		}
		if len(periods) < 90 {
			t.Errorf("after %v: got only %d periods", run, len(periods))
		}
	}
	asked := pace{rate: 250}
	if asked.age(time.Hour); asked.firstPlan(true).period != 4*time.Millisecond {
		t.Errorf("a rate that was asked for became %+v", asked.firstPlan(true))
	}
}

func TestRecordsAreReadAcrossTheEndOfTheRing(t *testing.T) {
	r := &ring{page: &unix.PerfEventMmapPage{}, data: make([]byte, 64)}
	for number := range uint64(20) {
		for _, word := range []uint64{24<<48 | unix.PERF_RECORD_LOST, 7, number} {
			binary.NativeEndian.PutUint64(r.data[r.page.Data_head%64:], word)
			r.page.Data_head += 8
		}
		if kind, body := r.next(r.head(), make([]byte, 64)); kind != unix.PERF_RECORD_LOST || len(body) != 16 || binary.NativeEndian.Uint64(body[8:]) != number {
			t.Fatalf("record %d: got kind %d and %v", number, kind, body)
		}
	}
}

func TestATruncatedSampleIsHarmless(t *testing.T) {
	words := []uint64{5, 0, 9, 3, 0, 0x10, 0x20, unix.PERF_SAMPLE_REGS_ABI_64, 1, 2, 3, 16, 0xa, 0xb, 8}
	body := statefile.Cast[[15 * 8]byte](&words[0])[:]
	var s sample
	for size := 0; size <= len(body); size += 8 {
		s.parse(body[:size])
	}
	if runtime.GOARCH == "amd64" && (s.nanos != 5 || s.enabled != 9 || len(s.Chain) != 1 || s.PC != 3 || len(s.Stack) != 8 || s.Stack[0] != 0xa) {
		t.Errorf("got %+v", s)
	}
}

func TestASampleIsMatchedWithItsCall(t *testing.T) {
	slot := &event.Thread{Used: 3}
	copy(slot.Events[:], []event.Event{
		{Start: 10, End: 20, Call: 1}, {Start: 10, End: 20, Call: 9, Role: event.Settles}, {Start: 30, End: 40, Call: 2}, {Start: 50, Call: 3},
	})
	for tick, want := range map[uint64]uint16{5: 0, 15: 1, 25: 0, 40: 2, 45: 0, 1000: 3} {
		var got uint16
		if call := (&stream{slot: slot}).callAt(tick); call != nil {
			got = call.Call
		}
		if got != want {
			t.Errorf("tick %d: got call %d, want %d", tick, got, want)
		}
	}
}

// sampling returns a recorder of the calling thread that has no thread of its own to empty the ring.
func sampling(t *testing.T, rate int) (*recorder, *stream, *[]string) {
	t.Helper()
	if err := perfevent.Check().Software; err != nil {
		harness.Missing(t, "perf_event_open ("+err.Error()+")")
	}
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	state, start, warnings := newState(t), time.Now(), new([]string)
	r := &recorder{
		pace: pace{rate: rate}, table: newTable(state, false), rules: unwind.NewCodeOfLines(ownMemory(), func(func([]byte) bool) {}),
		code: perfevent.Code{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, UserOnly: true},
		process: &modules.Process{
			State: state, Ticks: func() uint64 { return uint64(time.Since(start)) }, NoteObjects: func() {},
			Warn: func(format string, _ ...any) { *warnings = append(*warnings, format) },
		},
	}
	s := r.newStream(unix.Gettid())
	if s == nil {
		t.Fatal(*warnings)
	}
	return r, s, warnings
}

func burn(cpu time.Duration) (sum int) {
	start, _ := cpuTime(unix.Gettid())
	for now := start; now < start+cpu; now, _ = cpuTime(unix.Gettid()) {
		for i := range 1_000_000 {
			sum += i
		}
	}
	return sum
}

// taskClock starts a clock of the calling thread's time on a CPU. Unlike its CPU time, that has what a hypervisor took.
func taskClock(t *testing.T) func() time.Duration {
	t.Helper()
	fd, err := unix.PerfEventOpen(&unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_TASK_CLOCK, Bits: unix.PerfBitExcludeKernel}, 0, -1, -1, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Close(fd) })
	return func() time.Duration {
		var count [8]byte
		if _, err := unix.Read(fd, count[:]); err != nil {
			t.Fatal(err)
		}
		return time.Duration(binary.NativeEndian.Uint64(count[:]))
	}
}

func TestWhatAFullRingLosesIsCounted(t *testing.T) {
	r, s, warnings := sampling(t, 1000)
	clock := taskClock(t)
	burn(400 * time.Millisecond)
	r.pull(s)
	burn(20 * time.Millisecond)
	r.end(s)
	most := clock().Milliseconds() + 20
	if got, count := collected(r.process.State); got.Lost < 100 || count+got.Lost < 330 || count+got.Lost > most || len(*warnings) != 0 {
		t.Errorf("got %d samples and %d lost, want 420 in all and at most %d; the warnings are %q", count, got.Lost, most, *warnings)
	}
}

func TestALossThatTheKernelNeverReportsIsAdmitted(t *testing.T) {
	r, s, warnings := sampling(t, 1000)
	burn(250 * time.Millisecond)
	if r.end(s); len(*warnings) != 1 || !strings.Contains((*warnings)[0], "were lost") {
		t.Errorf("got the warnings %q", *warnings)
	}
}
