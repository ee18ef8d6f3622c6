"""A PyTorch model whose input is 200 small tensors, which it sends one by one."""

from collections.abc import Callable

import program
import torch

torch.manual_seed(0)
torch.set_grad_enabled(False)
weights = torch.rand(200 * 8, 4096, device="cuda")
steps = [[torch.rand(256, 8) for _ in range(200)] for _ in range(30)]


def features(fixes: set[str]) -> tuple[program.Work, Callable[[], float]]:
    pin = "pin" in fixes
    inputs = steps
    if pin and "batch" not in fixes:
        inputs = [[each.pin_memory() for each in step] for step in steps]
    packed = torch.empty(3, 200, 256, 8, pin_memory=pin)
    losses = torch.zeros(len(steps), pin_memory=pin)
    streams = [torch.cuda.Stream() for _ in packed]
    non_blocking = "unsync" in fixes or "overlap" in fixes

    def loss_of(index: int) -> torch.Tensor:
        if "batch" in fixes:
            torch.stack(inputs[index], out=packed[index % 3])
            on_gpu = packed[index % 3].to("cuda", non_blocking=non_blocking).unbind()
        else:
            on_gpu = [each.to("cuda", non_blocking=non_blocking) for each in inputs[index]]
        return (torch.cat(on_gpu, dim=1) @ weights).mean()

    def in_turn() -> None:
        for index in range(len(steps)):
            losses[index] = loss_of(index).item()

    def overlapped() -> None:
        for index in range(len(steps)):
            streams[index % 3].synchronize()
            with torch.cuda.stream(streams[index % 3]):
                losses[index].copy_(loss_of(index), non_blocking=True)
        torch.cuda.synchronize()

    return overlapped if "overlap" in fixes else in_turn, lambda: float(losses.sum())


program.main(features, torch.cuda.nvtx.range)
