import os
import subprocess
import tempfile
import warnings
import weakref
from dataclasses import dataclass

from . import _core
from ._answer import Answer, File, read_answer

PROGRAM = os.path.join(os.path.dirname(__file__), "bin", "overlap")


@dataclass(frozen=True)
class TransferPath:
    """One way of crossing the bus. A transfer of n bytes takes `latency_s + n / bytes_per_s`."""

    path: str
    latency_s: float
    bytes_per_s: float


@dataclass(frozen=True, repr=False)
class Profile(Answer):
    """A measured bus. It can be given wherever a profile's file can."""

    paths: list[TransferPath]
    file: str

    def __fspath__(self) -> str:
        return self.file


def calibrate(
    file: File | None = None, *, quick: bool = False, device: int | None = None
) -> Profile:
    """Measures a GPU's bus, which becomes the default for `predict` on this machine.

    It runs the `overlap` command, so it leaves this process's threads and CUDA context as they are.

    Args:
        file: where to save the profile. By default its file lasts only as long as the result.
        quick: whether to measure only this host, in half a second and not eight, and take the rest
            from an earlier or a built-in profile.
        device: the GPU's index. By default it is 0, or under a launcher this rank's.

    Raises:
        RuntimeError: if there is no GPU, or the package was built without CUDA.
    """
    if file is None:
        folder = tempfile.TemporaryDirectory()
        try:
            profile = calibrate(
                os.path.join(folder.name, "profile.json"), quick=quick, device=device
            )
        except BaseException:
            folder.cleanup()
            raise
        weakref.finalize(profile, folder.cleanup)
        return profile

    path = os.path.abspath(file)
    options = ["--quick"] * quick + ([] if device is None else [f"--device={device}"])
    ended = subprocess.run(
        [PROGRAM, "calibrate", f"--output={path}", *options],
        capture_output=True,
        text=True,
        errors="replace",
    )
    notes = [line.removeprefix("overlap: ") for line in ended.stderr.splitlines()]
    if ended.returncode != 0:
        raise (_core.InputError if ended.returncode == 2 else RuntimeError)("\n".join(notes))
    for note in notes:
        if note.startswith("warning: "):
            warnings.warn(note.removeprefix("warning: "), stacklevel=2)
    return read_answer(Profile, _core.describe_profile(path), file=path)
