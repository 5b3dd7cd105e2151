"""What git runs to merge a note: `python -m hivevault.cli.merge_driver BASE OURS THEIRS PATH`."""

import sys
from pathlib import Path

from hivevault.sharing import driver

if __name__ == "__main__":
    base, ours, theirs, path = sys.argv[1:]
    sys.exit(0 if driver.merge(Path(base), Path(ours), Path(theirs), path) else 1)
