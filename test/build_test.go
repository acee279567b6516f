package test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goipm/test/harness"
)

// toolchainInModuleCache returns variables with which Go finds itself in its module cache, as a fetched release does.
func toolchainInModuleCache(t *testing.T) []string {
	t.Helper()
	places := strings.Split(harness.In(t, harness.Root(), []string{"go", "env", "GOROOT", "GOMODCACHE"}).Succeeded().Stdout, "\n")
	targets, _ := filepath.Glob(filepath.Join(places[1], "*"))
	cache := t.TempDir()
	toolchain := filepath.Join(cache, "toolchain")
	links := map[string]string{toolchain: places[0]}
	for _, target := range targets {
		links[filepath.Join(cache, filepath.Base(target))] = target
	}
	for link, target := range links {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	return []string{"GOROOT=" + toolchain, "GOMODCACHE=" + cache}
}

func TestMakeWorksWithAFetchedGoAndAPackagersFlags(t *testing.T) {
	const flags = "-flto=auto -ffat-lto-objects"
	build, mpi := t.TempDir(), harness.MPICH()
	harness.Bare(t, []string{"make", "-s", "-j2", "-C", harness.Root(), "BUILD=" + build, "CFLAGS=" + flags, "LDFLAGS=" + flags},
		append(toolchainInModuleCache(t), "MAKEFLAGS=", "CGO_CFLAGS=-O2 -flto=auto")...).Succeeded()
	state := "IPM_STATEDIR=" + t.TempDir()
	wantWholeJob(t, harness.Bare(t, mpi.Case(t, "fates.c"), state, "LD_PRELOAD="+build+"/lib/libgoipm.so").Report(), 2)

	linkFlags := strings.Fields(harness.Bare(t, []string{build + "/bin/goipm", "link-flags"}).Succeeded().Stdout)
	wantWholeJob(t, harness.Bare(t, mpi.Launch(2, mpi.Build(t, "fates.c", linkFlags...)), state).Report(), 2)

	// Only a runtime that the overlay has changed lacks its poller.
	if symbols := harness.Bare(t, []string{"nm", build + "/lib/goipm/core.so"}).Succeeded().Stdout; !strings.Contains(symbols, "runtime.sysmon") ||
		strings.Contains(symbols, "runtime.epfd") {
		t.Error("the core was built without the overlay")
	}
}

func TestTheCoreWaitsForItsStartWhenGoldHasLinkedIt(t *testing.T) {
	build := t.TempDir()
	if err := os.CopyFS(build+"/lib", os.DirFS(filepath.Dir(harness.Library()))); err != nil {
		t.Fatal(err)
	}
	harness.Bare(t, []string{"make", "-s", "-j2", "-C", harness.Root(), "BUILD=" + build, "LDFLAGS=-fuse-ld=gold", build + "/lib/goipm/core.so"},
		"MAKEFLAGS=").Succeeded()
	run := harness.Bare(t, harness.MPICH().Case(t, "fates.c"), "IPM_STATEDIR="+t.TempDir(), "LD_PRELOAD="+build+"/lib/libgoipm.so")
	wantWholeJob(t, run.Report(), 2)
}

func TestMakeChoosesAShimByTheHeader(t *testing.T) {
	for name, c := range map[string]struct{ header, abi string }{
		"Open MPI 5":               {"#define OPEN_MPI 1\n", "openmpi"},
		"Open MPI 6":               {"#define MPI_ABI_VERSION    -1\n#define OPEN_MPI 1\n", "openmpi"},
		"Cray MPICH":               {"#define MPICH 1\n", "mpich"},
		"a header of standard ABI": {"#define MPI_ABI_VERSION 1\n#define OPEN_MPI 1\n", "standard"},
		"an unknown MPI":           {"#define SGI_MPT 1\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			compiler := filepath.Join(folder, "mpicc")
			if err := errors.Join(os.WriteFile(filepath.Join(folder, "mpi.h"), []byte(c.header), 0o644),
				os.WriteFile(compiler, []byte("#!/bin/sh\nexec cc -I'"+folder+"' \"$@\"\n"), 0o755)); err != nil {
				t.Fatal(err)
			}
			// Spack names the plain compiler and the folder for an MPI that has no wrappers.
			for _, given := range [][]string{{compiler}, {"gcc", folder}} {
				run := harness.In(t, harness.Root(), append([]string{"sh", "mk/find-mpi.sh"}, given...)).Succeeded()
				if c.abi == "openmpi" || c.abi == "mpich" {
					wantSaid(t, run.Stdout, c.abi+"="+given[len(given)-1]+"="+folder+"\n")
				} else if strings.Contains(run.Stdout, folder) {
					t.Errorf("%q: a shim would be built from %s", given, run.Stdout)
				}
				if complained := strings.Contains(run.Stderr, "no mpi.h"); complained != (c.abi == "") {
					t.Errorf("%q: stderr has %q", given, run.Stderr)
				}
			}
		})
	}
}
