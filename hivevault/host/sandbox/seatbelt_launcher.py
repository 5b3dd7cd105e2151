"""Run as a script: confines its own process as the first argument says, then becomes the job."""

import json
import os
import sys


def main(plan_json: str, *argv: str) -> None:
    import nono_py

    plan = json.loads(plan_json)
    allowed = nono_py.CapabilitySet()
    for mode, paths in (
        (nono_py.AccessMode.READ, plan["read"]),
        (nono_py.AccessMode.READ_WRITE, plan["write"]),
    ):
        for path in paths:
            (allowed.allow_path if os.path.isdir(path) else allowed.allow_file)(path, mode)
    for rule in plan["rules"]:
        allowed.platform_rule(rule)
    nono_py.apply(allowed)
    os.execvp(argv[0], argv)


if __name__ == "__main__":
    main(*sys.argv[1:])
