"""The calls of bindings.F90, through mpi4py."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
x, y = array("d", [1] * 4), array("d", [0] * 8)
for _ in range(10):
    world.Allreduce(MPI.IN_PLACE, x)
    world.Barrier()
requests = [world.Irecv(y), world.Isend([x, 3, MPI.DOUBLE], 1 - world.rank)]
MPI.Request.Waitall(requests)
