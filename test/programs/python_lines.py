"""Calls whose lines a cache could get wrong. Each place sends its own number of bytes, and the file lines.RANK has a row
for each: that number, the count of its calls, and the frames as Python itself gives them."""
import collections
import gc
import sys
import threading

from mpi4py import MPI

alone, room = MPI.COMM_SELF, memoryview(bytearray(4096))
sizes, counts, lock = {}, collections.Counter(), threading.Lock()


def message():
    """Returns a buffer whose size stands for the caller's frames."""
    frame, frames = sys._getframe(1), []
    while frame:
        frames.append(f"{frame.f_code.co_name}@{frame.f_code.co_filename.split('/')[-1]}:{frame.f_lineno}")
        frame = frame.f_back
    with lock:
        size = sizes.setdefault(" ".join(frames), len(sizes) + 1)
        counts[size] += 1
    return [room[:size], MPI.BYTE]


def send():
    alone.Bcast(message())


def branches(i):
    if i % 2:
        alone.Bcast(message())
    else:
        alone.Bcast(message())


def recursion(depth):
    return recursion(depth - 1) if depth else send()


def generator():
    while True:
        yield send()
        yield send()


class Lifetime:
    def __init__(self):
        send()

    def __del__(self):
        send()


def work(rounds):
    """The rounds are enough for the interpreter to specialise its calls."""
    steps = generator()
    for i in range(rounds):
        branches(i)
        recursion(i % 8 * 6)
        next(steps)
        Lifetime()
        sorted([0], key=lambda _: send())


def fresh_code(i):
    """Each code object has the size and the instructions of the one that has just been freed, but another line."""
    exec(compile("\n" * i + "for _ in range(3): alone.Bcast(message())", f"made{i % 7}.py", "exec"))


work(200)
for i in range(100):
    fresh_code(i)
    gc.collect(0)

sys.setswitchinterval(1e-5)
threads = [threading.Thread(target=work, args=(100,)) for _ in range(3)]
for thread in threads:
    thread.start()
work(100)
for thread in threads:
    thread.join()

sys.settrace(lambda *_: None)
work(8)
sys.settrace(None)

with open(f"lines.{MPI.COMM_WORLD.rank}", "w") as file:
    for frames, size in sizes.items():
        print(size, counts[size], frames, file=file)
