"""Loops of 40, 41, 42 steps and so on. Each has one of mpi4py's methods for objects, which make several calls."""
import itertools
import time

from mpi4py import MPI

world = MPI.COMM_WORLD


def loop(steps, method, *arguments):
    for _ in range(steps):
        time.sleep(0.01)
        method(*arguments)


def add(a, b):
    """Takes so long that the rounds of a reduction look like steps."""
    time.sleep(0.002)
    return a + b


loop(40, world.scan, 1, add)
loop(41, world.allreduce, 1, add)
loop(42, world.gather, 1)
loop(43, world.sendrecv, 1, world.rank ^ 1)
# Each communicator has tags of its own, so these two have the same in turn.
sweeps = itertools.cycle([world.Split(world.rank // 2), world.Split(world.rank % 2 if world.size > 2 else 0)])
loop(44, lambda: next(sweeps).scan(1, add))
# These only hand out data, and would be the set-up of any other that followed.
loop(45, world.reduce, 1, add)
loop(46, world.bcast, "text")
loop(47, world.scatter, range(world.size))
