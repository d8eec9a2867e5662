"""The `elsewise` command."""

import os
import signal
import sys

from . import _core


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_core.main([b"elsewise", *map(os.fsencode, sys.argv[1:])]))


if __name__ == "__main__":
    main()
