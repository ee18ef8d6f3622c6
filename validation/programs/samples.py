"""A small PyTorch layer over 1,500 pinned samples, where the calls that overlap adds slow it."""

from collections.abc import Callable

import program
import torch

torch.manual_seed(0)
torch.set_grad_enabled(False)
weights = torch.rand(256, 256, device="cuda")
packed = torch.rand(1500, 16, 256).pin_memory()
inputs = packed.unbind()


def samples(fixes: set[str]) -> tuple[program.Work, Callable[[], float]]:
    results = torch.zeros(packed.shape, pin_memory=True)
    outputs = results.unbind()
    streams = [torch.cuda.Stream() for _ in range(3)]

    def enqueue(index: int) -> None:
        on_gpu = inputs[index].to("cuda", non_blocking=True)
        outputs[index].copy_(torch.relu(on_gpu @ weights), non_blocking=True)

    def in_turn() -> None:
        for index in range(len(inputs)):
            enqueue(index)
        torch.cuda.synchronize()

    def batched() -> None:
        on_gpu = packed.to("cuda", non_blocking=True).unbind()
        results.copy_(torch.cat([torch.relu(each @ weights) for each in on_gpu]).view_as(results))

    def overlapped() -> None:
        for index in range(len(inputs)):
            streams[index % 3].synchronize()
            with torch.cuda.stream(streams[index % 3]):
                enqueue(index)
        torch.cuda.synchronize()

    work = batched if "batch" in fixes else overlapped if "overlap" in fixes else in_turn
    return work, lambda: float(results.sum())


program.main(samples, torch.cuda.nvtx.range)
