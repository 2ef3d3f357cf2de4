"""The stipple command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python's own handling would take effect only once the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.run_command([os.fsencode(word) for word in ("stipple", *sys.argv[1:])])


if __name__ == "__main__":
    sys.exit(main())
