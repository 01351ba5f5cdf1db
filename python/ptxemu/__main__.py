"""Starts the program that the package holds."""

import os
import signal
import sys

from ptxemu import _core


def main() -> None:
    # Python ignores these, and the program that `exec` runs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(_core.__file__), "bin", "ptxemu")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
