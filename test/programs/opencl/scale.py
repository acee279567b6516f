"""Five launches of a kernel, a copy there and a copy back, through pyopencl."""
import numpy
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
values = numpy.ones(1024, numpy.float32)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)
twice = cl.Program(context, "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }").build().twice
cl.enqueue_copy(queue, buffer, values)
for _ in range(5):
    twice(queue, values.shape, None, buffer)
cl.enqueue_copy(queue, values, buffer)
print(values.sum(), queue.properties)
