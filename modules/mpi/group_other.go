//go:build !amd64

package mpi

import (
	"goipm/hashtable"
	"goipm/internal/record/batch"
	"goipm/record/event"
)

const noVectors = "this processor has no vector loops"

func guessByVectors([]event.Event, *guess, *[batch.Places]batch.Sum, hashtable.Hints, **hashtable.Chunk) int {
	panic(noVectors)
}

func addByVectors([]event.Event, *guess, *[batch.Places]batch.Sum, *event.Thread) int {
	panic(noVectors)
}
