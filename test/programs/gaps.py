"""Reads the clock without pause under twenty frames, and prints the share of the time that was taken from it.
Usage: gaps.py SECONDS"""
import sys
import time

from mpi4py import MPI

SHORTEST, LONGEST = 2e-6, 1e-3  # a longer gap is another process's turn


def gaps(seconds):
    total, last = 0, time.monotonic()
    end = last + seconds
    while last < end:
        now = time.monotonic()
        if SHORTEST < now - last < LONGEST:
            total += now - last
        last = now
    return total


def below(frames, seconds):
    return below(frames - 1, seconds) if frames else gaps(seconds)


total, done, until = 0, 0, 5
while done < float(sys.argv[1]):
    part = below(18, until - done)
    total += part
    print(f"cost percent_of_first_{until}s {100 * total / until:.4f}")
    at_end, done, until = 100 * part / (until - done), until, 3 * until
print(f"cost percent_at_end {at_end:.4f}")
MPI.Finalize()
