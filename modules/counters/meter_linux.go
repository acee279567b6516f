package counters

import (
	"sync"
	"time"

	"goipm/internal/rapl"
)

// meter sums the host's energy over the window.
type meter struct {
	folder string

	mu          sync.Mutex
	zones       *rapl.Meter // nil before and after the window, and after a failure
	microjoules int64
	err         error
	watching    bool
}

func (m *meter) open() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.microjoules = 0
	if m.zones, m.err = rapl.Open(m.folder); m.err == nil && !m.watching {
		m.watching = true
		go m.watch()
	}
}

// watch reads the counters before they can wrap twice.
func (m *meter) watch() {
	for goOn := true; goOn; goOn = m.read() {
		time.Sleep(rapl.Interval)
	}
}

func (m *meter) read() (goOn bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.zones == nil {
		return false
	}
	used, err := m.zones.Read()
	if m.microjoules, m.err = m.microjoules+used, err; err != nil {
		m.zones = nil
	}
	return err == nil
}

func (m *meter) close() energy {
	m.read()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.zones = nil
	switch {
	case m.err != nil:
		return energy{Absent: m.err.Error()}
	case m.microjoules <= 0:
		return energy{Absent: "RAPL's counters did not move, as in many virtual machines"}
	}
	return energy{Joules: float64(m.microjoules) / 1e6}
}
