"""Rank 1 does extra work in refine: in Python and libm, or in long calls of zlib. Both ranks also work in a function
that only relax calls, and then sleep."""
import math
import os
import signal
import sys
import time
import zlib

from mpi4py import MPI

KIND = sys.argv[1]
DATA = os.urandom(1 << 17)


def refine(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        if KIND == "zlib":
            zlib.compress(DATA)
        else:
            for i in range(20000): math.sin(i)


def glätten():
    for i in range(20): i * i


def relax(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for i in range(500): glätten()


def rest():
    time.sleep(0.01)


class Solver:
    def __init__(self):
        relax(0.03)
        rest()
        if MPI.COMM_WORLD.rank == 1:
            refine(0.1)


def time_step():
    Solver()
    MPI.COMM_WORLD.Barrier()


for step in range(12):
    time_step()
if "killed" in sys.argv:
    os.kill(os.getpid(), signal.SIGKILL)
