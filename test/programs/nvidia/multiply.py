"""Multiplies matrices on a GPU with PyTorch. With an argument it then does so under PyTorch's profiler."""
import sys

import torch


def multiply():
    matrix = torch.ones(2048, 2048, device="cuda")
    for _ in range(20):
        product = matrix @ matrix
    assert product[0, 0].item() == 2048


multiply()
if len(sys.argv) > 1:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        multiply()
    print(sum(event.device_type == torch.autograd.DeviceType.CUDA for event in profiler.events()), "on the device")
