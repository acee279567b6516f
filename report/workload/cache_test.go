package workload

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// Logs come, go and change in a cache of many blocks, of which most stay as they are in any one round.
func TestTheCacheHasExactlyTheLastScansLogs(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "cache"), rand.New(rand.NewPCG(1, 2))
	name := func() string { return fmt.Sprintf("%06d", random.IntN(1_000_000)) }
	job := func(file record) *Job {
		return &Job{ID: fmt.Sprint(file.Path, file.Modified), Cause: strings.Repeat("x", fullBlock/20)}
	}
	now, before := map[string]int64{}, map[string]int64{}
	for range 300 {
		now[name()] = 1
	}
	for round := range 40 {
		old, err := openCache(path)
		if err != nil {
			t.Fatal(err)
		}
		fresh, names := createCache(path), slices.Sorted(maps.Keys(now))
		for _, name := range names {
			file := old.find(record{Path: name, Modified: now[name]})
			if unchanged := before[name] == now[name]; unchanged != (file.Job != nil) || unchanged && file.Job.ID != job(file).ID {
				t.Fatalf("round %d: for %s, which was of %d and is of %d, found a job: %v", round, name, before[name], now[name], file.Job != nil)
			} else if !unchanged {
				file.Job = job(file)
			}
			fresh.add(file)
		}
		old.close()
		if err := fresh.commit(); err != nil {
			t.Fatal(err)
		}
		if got := recordsIn(t, path); got != len(now) {
			t.Fatalf("round %d: the cache has %d records of %d logs", round, got, len(now))
		}
		before = maps.Clone(now)
		for range random.IntN(3) {
			now[name()] = 1
			now[names[random.IntN(len(names))]]++
			delete(now, names[random.IntN(len(names))])
		}
	}
}

// What damage costs is read again, and none of it is copied into the next cache.
func TestADamagedCacheGivesNoWrongRecordAndIsMended(t *testing.T) {
	const logs = 100
	path, random := filepath.Join(t.TempDir(), "cache"), rand.New(rand.NewPCG(1, 2))
	scan := func() (found int) {
		old, err := openCache(path)
		if err != nil {
			t.Fatal(err)
		}
		defer old.close()
		fresh := createCache(path)
		for i := range logs {
			want := &Job{Ranks: i + 1, Cause: strings.Repeat(fmt.Sprintf("%4d", i), fullBlock/80)}
			file := old.find(record{Path: fmt.Sprintf("%03d", i)})
			if file.Job == nil {
				file.Job = want
			} else if found++; !reflect.DeepEqual(file.Job, want) {
				t.Fatalf("the record of log %d is wrong", i)
			}
			fresh.add(file)
		}
		if err := fresh.commit(); err != nil {
			t.Fatal(err)
		}
		return found
	}
	scan()
	for round := range 100 {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		at := len(cacheHeader()) + random.IntN(len(text)-len(cacheHeader()))
		if text[at] ^= 1 << random.IntN(8); round%10 == 0 {
			text = text[:at]
		}
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		if scan(); scan() != logs {
			t.Fatalf("damage at byte %d outlasts a scan", at)
		}
	}
}

func recordsIn(t *testing.T, path string) (records int) {
	t.Helper()
	c, err := openCache(path)
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	for ; len(c.records) > 0; c.readBlock() {
		records += len(c.records)
	}
	return records
}
