"""Kills this process just before its Nth write."""

import os
import re
import signal
import sys
import threading
from itertools import count

CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.link", "shutil.rmtree", "subprocess.Popen"}


def lasts(event, path):
    """A restart throws a run's scratch folders away, and a folder is removed as one step."""
    if event == "subprocess.Popen":
        return True
    is_nothing = event == "os.mkdir" and os.path.isdir(path)
    return (
        os.path.isabs(path)
        and not is_nothing
        and not re.search("/scratch/|/homes/|^/tmp/tmp|^/dev/", path)
    )


def before_write(fatal):
    writes = count(1)

    def on_event(event, arguments):
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        counts = (is_write or event in CHANGES) and lasts(event, str(arguments[0]))
        if counts and next(writes) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
            threading.Event().wait()

    sys.dont_write_bytecode = True
    sys.addaudithook(on_event)
