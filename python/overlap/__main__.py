"""The `overlap` command, which is a program within the package."""

import os
import signal
import sys

from ._calibrate import PROGRAM


def main() -> None:
    # Python ignores these, and a program under `overlap record` would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["overlap", *sys.argv[1:]])


if __name__ == "__main__":
    main()
