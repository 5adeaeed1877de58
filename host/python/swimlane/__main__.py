"""`python -m swimlane` and the `swimlane` script, which both become the command."""

import os
import signal
import sys
from typing import NoReturn

from ._command import PROGRAM


def main() -> NoReturn:
    # Python ignores these, and a job would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["swimlane", *sys.argv[1:]])


if __name__ == "__main__":
    main()
