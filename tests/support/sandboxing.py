"""Whether this machine can sandbox. Where it cannot, the other tests run unconfined."""

import shutil
import subprocess
import sys

import pytest

_TRIAL = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
HAS_BUBBLEWRAP = bool(shutil.which("bwrap")) and not subprocess.call(
    _TRIAL, stderr=subprocess.DEVNULL
)
WORKS = HAS_BUBBLEWRAP or sys.platform == "darwin"

needs_sandbox = pytest.mark.skipif(not WORKS, reason="needs a working bubblewrap")
needs_bubblewrap = pytest.mark.skipif(not HAS_BUBBLEWRAP, reason="needs a working bubblewrap")
