"""Nanoseconds for a send from mpi4py: in a short function, after 1,000 lines, and under 16 more frames. One rank."""
import time

from mpi4py import MPI

SENDS = 4096


def sender(lines):
    body = ["nothing = None"] * lines + [f"for _ in range({SENDS}): send(message, nobody)"]
    names = {"send": MPI.COMM_WORLD.Send, "message": [bytes(8), MPI.BYTE], "nobody": MPI.PROC_NULL}
    exec("\n    ".join(["def function():"] + body), names)
    return names["function"]


def measure(name, function):
    best = float("inf")
    for _ in range(20):
        start = time.perf_counter()
        function()
        best = min(best, time.perf_counter() - start)
    print(f"percall {name} {best * 1e9 / SENDS:.1f}")


def below(frames, function):
    return below(frames - 1, function) if frames > 1 else function()


short = sender(0)
measure("python_send", short)
measure("python_long_function", sender(1000))
measure("python_deep", lambda: below(15, short))
