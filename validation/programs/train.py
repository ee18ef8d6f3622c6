"""A trap for `overlap`: PyTorch training, in which each step changes the next one's weights."""

from collections.abc import Callable

import program
import torch

torch.manual_seed(0)
steps = [torch.rand(4096, 2048) for _ in range(24)]
printed = program.printed("pytorch")


def train(fixes: set[str]) -> tuple[program.Work, Callable[[], float]]:
    torch.manual_seed(1)
    layers = [torch.nn.Linear(2048, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 2048)]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    batches = [printed.pinned_once(x) for x in steps] if "pin" in fixes else steps
    losses: list[float] = []

    def work() -> None:
        if "overlap" in fixes:
            sent = (x for (x,) in printed.prefetch(zip(batches)))
        elif "unsync" in fixes:
            sent = (printed.send_without_sync(x) for x in batches)
        else:
            sent = (x.to("cuda") for x in batches)
        for x in sent:
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(model(x), x)
            loss.backward()
            optimizer.step()
            losses.append(loss.item())

    return work, lambda: sum(losses)


program.main(train, torch.cuda.nvtx.range)
