"""A small PyTorch layer over 1,500 pinned samples, where the calls that overlap adds slow it."""

from collections.abc import Callable

import program
import torch

torch.manual_seed(0)
torch.set_grad_enabled(False)
weights = torch.rand(256, 256, device="cuda")
packed = torch.rand(1500, 16, 256).pin_memory()
inputs = packed.unbind()
printed = program.printed("pytorch")


def samples(fixes: set[str]) -> tuple[program.Work, Callable[[], float]]:
    results = torch.zeros(packed.shape, pin_memory=True)
    outputs = results.unbind()

    def in_turn() -> None:
        for sample, out in zip(inputs, outputs, strict=True):
            on_gpu = sample.to("cuda", non_blocking=True)
            out.copy_(torch.relu(on_gpu @ weights), non_blocking=True)
        torch.cuda.synchronize()

    def batched() -> None:
        on_gpu = printed.send_before_loop(packed)
        printed.fetch_after_loop(lambda i: torch.relu(on_gpu[i] @ weights), results)

    def overlapped() -> None:
        made = (torch.relu(x @ weights) for (x,) in printed.prefetch(zip(inputs)))
        for _ in printed.fetch_behind(zip(made, outputs, strict=True)):
            pass

    work = batched if "batch" in fixes else overlapped if "overlap" in fixes else in_turn
    return work, lambda: float(results.sum())


program.main(samples, torch.cuda.nvtx.range)
