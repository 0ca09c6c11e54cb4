"""The `wardsmith` command, as the wheel installs it."""

import os
import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would only note the signal, and wait for the command to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run(["wardsmith", *sys.argv[1:]], os.path.abspath(sys.argv[0]))
