"""Reductions from two functions through one wrapper: 3 by way of residual, and 5 by way of time_step."""
from array import array

from mpi4py import MPI


def global_sum():
    MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, array("d", [1]))


def residual():
    global_sum()


def time_step():
    global_sum()


for i in range(5):
    if i < 3:
        residual()
    time_step()
