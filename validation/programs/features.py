"""A PyTorch model whose input is 200 small tensors, which it sends one by one."""

from collections.abc import Callable, Sequence

import program
import torch

torch.manual_seed(0)
torch.set_grad_enabled(False)
weights = torch.rand(200 * 8, 4096, device="cuda")
steps = [[torch.rand(256, 8) for _ in range(200)] for _ in range(30)]
printed = program.printed("pytorch")


def features(fixes: set[str]) -> tuple[program.Work, Callable[[], float]]:
    inputs = steps
    if "pin" in fixes:
        inputs = [[printed.pinned_once(each) for each in step] for step in steps]
    losses = torch.zeros(len(steps))

    def send(step: list[torch.Tensor]) -> Sequence[torch.Tensor]:
        if "batch" in fixes:
            return tuple(printed.send_together(step))
        if "unsync" in fixes:
            return [printed.send_without_sync(each) for each in step]
        return [each.to("cuda") for each in step]

    def loss_of(on_gpu: Sequence[torch.Tensor]) -> float:
        return float((torch.cat(on_gpu, dim=1) @ weights).mean().item())

    def in_turn() -> None:
        for index, step in enumerate(inputs):
            losses[index] = loss_of(send(step))

    def overlapped() -> None:
        packed = (
            [torch.stack(step, out=torch.empty(200, 256, 8, pin_memory=True))] for step in inputs
        )
        for index, (on_gpu,) in enumerate(printed.prefetch(packed)):
            losses[index] = loss_of(on_gpu.unbind())

    return overlapped if "overlap" in fixes else in_turn, lambda: float(losses.sum())


program.main(features, torch.cuda.nvtx.range)
