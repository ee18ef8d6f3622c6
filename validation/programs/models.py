"""Everyday PyTorch jobs on well-known models, with random weights. The first argument names one."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator

import program
import torch
from torch import Tensor

printed = program.printed("pytorch")
Job = tuple[program.Work, Callable[[], float]]


def held(inputs: Iterable[Tensor], fixes: set[str]) -> list[Tensor]:
    return [printed.pinned_once(x) if "pin" in fixes else x for x in inputs]


def sent(inputs: Iterable[Tensor], fixes: set[str]) -> Iterator[Tensor]:
    if "overlap" in fixes:
        return (x for (x,) in printed.prefetch(zip(inputs)))
    return (printed.send_without_sync(x) if "unsync" in fixes else x.to("cuda") for x in inputs)


def fetched(results: Iterable[Tensor], fixes: set[str]) -> Iterator[Tensor]:
    if "overlap" in fixes:
        pairs = ((y, torch.empty_like(y, device="cpu", pin_memory=True)) for y in results)
        return iter(printed.fetch_behind(pairs))
    return (printed.pinned_result(y) if "pin" in fixes else y.cpu() for y in results)


def inference(
    model: Callable[[Tensor], Tensor], inputs: Callable[[], Iterable[Tensor]], fixes: set[str]
) -> Job:
    """The host takes a sample of each result, and then drops it."""
    samples: list[Tensor] = []

    def work() -> None:
        with torch.no_grad():
            results = fetched(map(model, sent(inputs(), fixes)), fixes)
            samples[:] = [y.flatten()[::4099].clone() for y in results]

    return work, lambda: float(torch.cat(samples).double().abs().sum())


def texts(fixes: set[str]) -> Job:
    """Fetches BERT's hidden states for 10 batches of 128 texts."""
    from transformers import BertConfig, BertModel

    bert = BertModel(BertConfig(num_hidden_layers=6)).cuda().half().eval()
    batches = held((torch.randint(30000, (128, 128)) for _ in range(10)), fixes)
    return inference(lambda x: bert(x).last_hidden_state.float(), lambda: batches, fixes)


def masks(fixes: set[str]) -> Job:
    """Segments 8 batches of 8 frames with an FCN, and fetches every class's scores."""
    from torchvision.models.segmentation import fcn_resnet50

    fcn = fcn_resnet50(weights_backbone=None).cuda().bfloat16().eval()
    batches = held((torch.rand(8, 3, 360, 480) for _ in range(8)), fixes)
    return inference(lambda x: fcn(x.bfloat16())["out"], lambda: batches, fixes)


def upscale(fixes: set[str]) -> Job:
    """Enlarges 10 batches of 4 frames threefold, with the layers of ESPCN."""
    espcn = torch.nn.Sequential(
        *(torch.nn.Conv2d(3, 64, 5, padding=2), torch.nn.Tanh()),
        *(torch.nn.Conv2d(64, 32, 3, padding=1), torch.nn.Tanh()),
        *(torch.nn.Conv2d(32, 27, 3, padding=1), torch.nn.PixelShuffle(3)),
    ).cuda()
    batches = held((torch.rand(4, 3, 270, 480) for _ in range(10)), fixes)
    return inference(espcn, lambda: batches, fixes)


def recommend(fixes: set[str]) -> Job:
    """Gathers rows of an embedding table on the host, and scores them on the GPU."""
    table = torch.rand(400_000, 64)
    batches = [torch.randint(len(table), (2048 * 16,)) for _ in range(30)]
    layers = torch.nn.Linear(1024, 4096), torch.nn.ReLU(), torch.nn.Linear(4096, 1)
    tower = torch.nn.Sequential(*layers).cuda()

    def rows_of(ids: Tensor) -> Tensor:
        if "pin" not in fixes:
            return torch.index_select(table, 0, ids)
        rows: Tensor = printed.pinned_anew(
            (len(ids), 64), table.dtype, lambda x: torch.index_select(table, 0, ids, out=x)
        )
        return rows

    return inference(lambda x: tower(x.view(2048, -1)), lambda: map(rows_of, batches), fixes)


def finetune(fixes: set[str]) -> Job:
    """Trains ResNet-34 on 6 batches of 96 images, and reads each loss."""
    from torchvision.models import resnet34

    torch.backends.cudnn.deterministic = True
    model = resnet34().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
    batches = held((torch.rand(96, 3, 224, 224) for _ in range(6)), fixes)
    labels = torch.nn.functional.one_hot(torch.arange(96), 1000).float().cuda()
    losses: list[float] = []

    def work() -> None:
        for images in sent(batches, fixes):
            optimizer.zero_grad()
            with torch.autocast("cuda", torch.bfloat16):
                loss = torch.nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimizer.step()
            losses.append(loss.item())

    return work, lambda: sum(losses)


def decode(fixes: set[str]) -> Job:
    """Decodes 60 tokens of 32 texts, and picks each on the host."""
    layers = [torch.nn.Linear(2048, width) for width in (*[2048] * 8, 32000)]
    model = torch.nn.Sequential(torch.nn.Embedding(32000, 2048), *layers).cuda()
    tokens = held([torch.arange(32)], fixes)[0]

    def work() -> None:
        with torch.no_grad():
            for _ in range(60):
                (logits,) = fetched(map(model, sent([tokens], fixes)), fixes)
                torch.argmax(logits, dim=1, out=tokens)

    return work, lambda: float(tokens.sum())


def adapters(fixes: set[str]) -> Job:
    """Loads 24 layers from a safetensors file for each of 4 requests."""
    from safetensors.torch import load_file, save_file

    folder = tempfile.TemporaryDirectory()
    sizes = [256, 512, 1024, 2048] * 6
    layers = {f"{i:02}": torch.randn(2048, size) / 40 for i, size in enumerate(sizes)}
    save_file(layers, f"{folder.name}/layers")
    pinned = held(layers.values(), fixes)
    request = torch.rand(1024, 2048).cuda()
    scores: list[float] = []

    def work() -> None:
        for _ in range(4):
            if "pin" in fixes:
                weights = [x.to("cuda") for x in pinned]
            else:
                loaded = load_file(f"{folder.name}/layers", device="cuda")
                weights = [loaded[name] for name in layers]
            scores.append(torch.stack([(request @ each).mean() for each in weights]).sum().item())

    return work, lambda: scores[-1]


def patches(fixes: set[str]) -> Job:
    """Classifies 8 batches of 64 images with a vision transformer."""
    from torchvision.models.vision_transformer import VisionTransformer

    vit = VisionTransformer(224, 32, num_layers=6, num_heads=12, hidden_dim=768, mlp_dim=3072)
    torch.nn.init.normal_(vit.heads.head.weight, std=0.02)  # it starts as zeros
    vit = vit.cuda().half().eval()
    batches = held((torch.rand(64, 3, 224, 224) for _ in range(8)), fixes)
    return inference(lambda x: vit(x.half()), lambda: batches, fixes)


def speech(fixes: set[str]) -> Job:
    """Fetches wav2vec 2.0's features for 8 batches of 8 clips of five seconds."""
    from transformers import Wav2Vec2Config, Wav2Vec2Model

    wav2vec = Wav2Vec2Model(Wav2Vec2Config(num_hidden_layers=3)).cuda().half().eval()
    batches = held((torch.rand(8, 80_000) for _ in range(8)), fixes)
    return inference(lambda x: wav2vec(x.half()).last_hidden_state.float(), lambda: batches, fixes)


def forecast(fixes: set[str]) -> Job:
    """Runs an LSTM over 16 batches of 1,024 series, and fetches its state at each of 32 steps."""
    lstm = torch.nn.LSTM(64, 128, batch_first=True).cuda()
    batches = held((torch.rand(1024, 32, 64) for _ in range(16)), fixes)
    return inference(lambda x: lstm(x)[0].contiguous(), lambda: batches, fixes)


def columns(fixes: set[str]) -> Job:
    """Scores 40 batches of a table whose 48 columns are sent one by one."""
    layers = torch.nn.Linear(48, 512), torch.nn.ReLU(), torch.nn.Linear(512, 1)
    mlp = torch.nn.Sequential(*layers).cuda()
    batches = [held((torch.rand(4096) for _ in range(48)), fixes) for _ in range(40)]
    scores: list[Tensor] = []

    def score(batch: list[Tensor]) -> Tensor:
        on_gpu = printed.send_together(batch) if "batch" in fixes else list(sent(batch, fixes))
        scored: Tensor = mlp(torch.stack(on_gpu, dim=1))
        return scored

    def work() -> None:
        with torch.no_grad():
            scores[:] = [y.sum() for y in fetched(map(score, batches), fixes)]

    return work, lambda: float(sum(scores))


def metrics(fixes: set[str]) -> Job:
    """Evaluates 40 batches, and reads the mean score of each of 64 classes by itself."""
    head = torch.nn.Linear(1024, 64).cuda()
    batches = torch.rand(40, 2048, 1024, device="cuda").unbind()
    means: list[float] = []

    def work() -> None:
        means.clear()
        with torch.no_grad():
            for batch in batches:
                by_class = head(batch).softmax(dim=1).mean(dim=0).unbind()
                if "batch" in fixes:
                    by_class = printed.fetch_together(by_class)
                means.extend(each.item() for each in by_class)

    return work, lambda: sum(means[::7])


def frugal(fixes: set[str]) -> Job:
    """Classifies 8 batches of 32 images with SqueezeNet, and empties the cache before each."""
    from torchvision.models import squeezenet1_1

    squeezenet = squeezenet1_1().cuda().eval()
    batches = held((torch.rand(32, 3, 224, 224) for _ in range(8)), fixes)

    def inputs() -> Iterator[Tensor]:
        for batch in batches:
            if "reuse" not in fixes:
                torch.cuda.empty_cache()
            yield batch

    return inference(squeezenet, inputs, fixes)


def seeded(fixes: set[str]) -> Job:
    torch.manual_seed(0)
    return job(fixes)


JOBS = [texts, masks, upscale, recommend, finetune, decode, adapters]
JOBS += [patches, speech, forecast, columns, metrics, frugal]
job = {each.__name__: each for each in JOBS}[sys.argv.pop(1)]
program.main(seeded, torch.cuda.nvtx.range)
