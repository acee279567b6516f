#!/bin/sh
# Usage: overlay.sh FOLDER LINK
# Makes the absolute path LINK a link to Go's toolchain, and writes FOLDER/overlay.json, for go build -overlay with
# GOROOT=LINK: the changes that make Go's runtime a quiet guest.
set -eu
folder=$(realpath "$1")
runtime=$2/src/runtime

if ! "${GO:-go}" list -m >/dev/null; then
  echo "$0: goipm needs Go $(sed -n 's/^go //p' go.mod) or later. Go 1.21 and later fetch it under GOTOOLCHAIN=auto;" \
    "otherwise install it from https://go.dev/dl, and put it on PATH or name it with make GO=/path/to/go" >&2
  exit 1
fi
ln -sfn "$("${GO:-go}" env GOROOT)" "$2"

constant() { sed -n "s/^#define GOIPM_$1 //p" cshim/gate/boot.h; }

# patch FILE CHANGED-LINES SED-SCRIPT
patch() {
  sed -E "$3" "$runtime/$1" >"$folder/$1.in"
  if [ "$(diff "$runtime/$1" "$folder/$1.in" | grep -c '^>')" != "$2" ]; then
    echo "$0: $runtime/$1 is not as expected; goipm is tested with the Go release that go.mod names" >&2
    exit 1
  fi
}

# Go's threads would take signals that the application blocks in order to wait for them.
patch sigtab_linux_generic.go 3 '/"(SIGCHLD|SIGPROF|signal 34)/s/ \+ _SigUnblock//'
# The monitor thread would wake on the rank's core every 20 microseconds. Go would also start threads that only look for
# work, and one that only starts others, where cshim/gate/core/threads.c has few to give. The first stacks are large, and
# Go need not read the cgroup, since the gate sets GOMAXPROCS.
patch proc.go 11 '
  /^func oneNewExtraM\(/,/^}/s/= malg\(4096\)$/= malg(firstStack(4096, 128<<10))/
  /^func newproc1\(/,/^}/s/= malg\(stackMin\)$/= malg(firstStack(stackMin, 32<<10))/
  /^func schedinit\(/,/^}/s/^\t(defaultGOMAXPROCSInit\(\))$/\tif false { \1 }/
  /^func startTheWorldWithSema\(/,/^}/{
    s/^\tworldStarted\(\)$/&; var unmanned *p/
    s/^\t\t\tnewm\(nil, p, -1\)$/\t\t\tp.link.set(unmanned); unmanned = p/
    s/^\tif now == 0 \{$/\tstartEach(unmanned); if now == 0 {/
  }
  /^func startm\(/,/^}/s/^\tnmp := mget\(\)$/\tnmp := mgetPatiently('"$(constant GO_THREADS)"')/
  /^func sysmon\(\)/,/^}/s/^\t\tusleep\(delay\)$/\t\tusleep(delay + 100000)/
  /^func wakep\(\)/,/^}/s/^\t(pp, _ = pidlegetSpinning\(0\))$/\tif sched.nmidle > 0 { \1 }/
  /^func startTemplateThread\(\)/,/^}/s/^\tif GOARCH == "wasm" \{/\tif true {/
  /^func newm\(/,/^}/s/^(\tif gp := getg\(\);) (.*gp.m.lockedExt != 0)/\1 false \&\& \2/'

# Go would reserve 1.2 GB of address space, for a heap that may lie anywhere. This one lies in a fixed range of 64 GB,
# and grows by 4 MB. It starts 16 GB into that, since Go takes the first chunk of the range for none.
patch malloc.go 5 "
  s/^(\theapAddrBits =) .*/\1 36/
  s/^(\tlogHeapArenaBytes =) .*/\1 22/
  s/^(\tarenaBaseOffset =) .*/\1 $(constant HEAP_AMD64)*goarch.IsAmd64 + $(constant HEAP_ARM64)*goarch.IsArm64 - 1<<34/
  s/^(\trandomizeHeapBase =) .*/\1 false/
  /^func mallocinit/,/^}/s/^(\t\t\thint.addr =) p\$/\1 arenaBaseOffset + 1<<34 + uintptr(i)<<29 + 0*p/"

# Each of some 500 lists of spans would take 6 kB once it has a member, as suits a heap of gigabytes.
patch mspanset.go 2 '
  s/^(\tspanSetBlockEntries =) .*/\1 64/
  s/^(\tspanSetInitSpineCap =) .*/\1 8/'

# The sweeper would spin until another has finished, which on a pinned rank waits for the same core.
patch mgcsweep.go 1 '/^func bgsweep\(/,/^}/s/^\t\t\tcontinue$/\t\t\tusleep(50); continue/'

cat >"$folder/overlay.json" <<END
{"Replace": {
  "$runtime/sigtab_linux_generic.go": "$folder/sigtab_linux_generic.go.in",
  "$runtime/malloc.go": "$folder/malloc.go.in",
  "$runtime/mgcsweep.go": "$folder/mgcsweep.go.in",
  "$runtime/mspanset.go": "$folder/mspanset.go.in",
  "$runtime/firststack.go": "$(realpath cshim/gate/core/firststack.go.in)",
  "$runtime/proc.go": "$folder/proc.go.in",
  "$runtime/idle.go": "$(realpath cshim/gate/core/idle.go.in)",
  "$runtime/netpoll_epoll.go": "$(realpath cshim/gate/core/nopoll.go.in)"
}}
END
