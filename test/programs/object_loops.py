"""Loops of 40, 41, 42 steps and so on. Each has one of mpi4py's methods for objects, which make several calls."""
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
# These only hand out data, and would be the set-up of any other that followed.
loop(44, world.reduce, 1, add)
loop(45, world.bcast, "text")
loop(46, world.scatter, range(world.size))
