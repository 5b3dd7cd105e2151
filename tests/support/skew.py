"""Sets this process's clock, and the times that it reads from files, ahead or behind."""

import datetime
import os
import sys
import time

VARIABLE = "TEST_CLOCK_SKEW"


def shift(seconds):
    real_time = time.time
    time.time = lambda: real_time() + seconds
    os.stat, os.lstat, os.fstat = (_shifted(f, seconds) for f in (os.stat, os.lstat, os.fstat))

    class Skewed(datetime.datetime):
        @classmethod
        def now(cls, tz=None):
            return cls.fromtimestamp(time.time(), tz)

    sys.modules["hivevault.host.clock"].datetime = Skewed


def _shifted(stat, seconds):
    def shifted(*arguments, **options):
        fields, named = stat(*arguments, **options).__reduce__()[1]
        for name in ("st_mtime", "st_ctime"):
            named[name] += seconds
            named[f"{name}_ns"] += seconds * 10**9
        return os.stat_result(fields, named)

    return shifted
