"""ResNet-18 in PyTorch, over 16 batches of 128 images that lie in pageable memory."""

from collections.abc import Callable

import program
import torch
import torchvision

torch.manual_seed(0)
torch.set_grad_enabled(False)
model = torchvision.models.resnet18().cuda().half().eval()


def classify(
    fixes: set[str], batches: int = 16, size: int = 128
) -> tuple[program.Work, Callable[[], float]]:
    pin = "pin" in fixes
    first = torch.rand(size, 3, 224, 224, generator=torch.Generator().manual_seed(1))
    images = [torch.empty(first.shape, pin_memory=pin).copy_(first + i) for i in range(batches)]
    scores = [torch.zeros(size, 1000, dtype=torch.half, pin_memory=pin) for _ in images]
    streams = [torch.cuda.Stream() for _ in range(3)]

    def in_turn() -> None:
        for batch, out in zip(images, scores, strict=True):
            on_gpu = batch.to("cuda", non_blocking="unsync" in fixes)
            out.copy_(model(on_gpu.half()))

    def overlapped() -> None:
        for index, (batch, out) in enumerate(zip(images, scores, strict=True)):
            stream = streams[index % 3]
            stream.synchronize()
            with torch.cuda.stream(stream):
                on_gpu = batch.to("cuda", non_blocking=True)
                out.copy_(model(on_gpu.half()), non_blocking=True)
        torch.cuda.synchronize()

    return overlapped if "overlap" in fixes else in_turn, lambda: float(
        torch.stack(scores).double().abs().sum()
    )


if __name__ == "__main__":
    program.main(classify, torch.cuda.nvtx.range)
