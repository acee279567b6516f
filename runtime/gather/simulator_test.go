package gather_test

import (
	"bytes"
	"os"
	"runtime/debug"
	"sync"

	"goipm/runtime/gather"
)

// network joins simulated ranks. It buffers nothing, as MPI need not, so a
// protocol that relies on buffering hangs here.
type network struct {
	size  int
	links sync.Map // of chan []byte, by sender and receiver
}

type endpoint struct {
	*network
	rank int
}

func (n *network) link(from, to int) chan []byte {
	link, _ := n.links.LoadOrStore([2]int{from, to}, make(chan []byte))
	return link.(chan []byte)
}

func (e endpoint) Rank() int { return e.rank }
func (e endpoint) Size() int { return e.size }

func (e endpoint) Send(to int, data []byte) error {
	e.link(e.rank, to) <- bytes.Clone(data)
	return nil
}

func (e endpoint) Receive(from int) ([]byte, error) { return <-e.link(from, e.rank), nil }

func (endpoint) WriteAt(path string, offset int64, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err := file.WriteAt(data, offset); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}

// simulate runs size ranks at once, and returns their results.
func simulate(size int, run func(gather.Transport) gather.Result) []gather.Result {
	net := &network{size: size}
	results := make([]gather.Result, size)
	defer debug.SetGCPercent(debug.SetGCPercent(100)) // a large job changes it
	var ranks sync.WaitGroup
	for rank := range size {
		ranks.Go(func() { results[rank] = run(endpoint{net, rank}) })
	}
	ranks.Wait()
	return results
}
