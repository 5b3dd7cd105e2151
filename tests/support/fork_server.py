"""Imports hivevault once, then forks a process for each command that `forks.py` asks for.

Its standard input is a socket. An order is four open files: what to run, and the command's three
streams. It is answered with the pid and then the exit code.
"""

import atexit
import gc
import json
import os
import pkgutil
import re
import socket
import sys
import time
from importlib import import_module

import crash
import skew

import hivevault
from hivevault.cli.main import main

# These are programs of their own, which hivevault starts and never imports.
PROGRAMS = r"__main__$|_driver$|_launcher$|\.model_agent\."
LAZY_LIBRARIES = """ctypes difflib genai_prices.data git jsonschema keyring markdown_it merge3
platformdirs rich.console rich.table ruamel.yaml"""


def import_everything():
    for module in pkgutil.walk_packages(hivevault.__path__, "hivevault."):
        if not re.search(PROGRAMS, module.name):
            import_module(module.name)
    for name in LAZY_LIBRARIES.split():
        import_module(name)
    gc.freeze()


def serve():
    """Returns only in a child, with the order's files."""
    with socket.socket(fileno=os.dup(0)) as line:
        while True:
            _, descriptors, _, _ = socket.recv_fds(line, 1, 4)
            if not descriptors:
                sys.exit()
            if not (pid := os.fork()):
                return descriptors
            for descriptor in descriptors:
                os.close(descriptor)
            line.sendall(b"%8d" % pid)
            line.sendall(b"%8d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def become_command(order_file, *streams):
    with open(order_file) as file:
        order = json.load(file)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    # The old one has learnt that it can seek, which a pipe cannot.
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    os.chdir(order["cwd"])
    os.environ.clear()
    os.environ.update(order["env"])
    time.tzset()
    sys.argv = order["argv"]
    if seconds := os.environ.get(skew.VARIABLE):
        skew.shift(int(seconds))
    if order["fatal_write"]:
        crash.before_write(order["fatal_write"])
    try:
        main()
    except SystemExit as ending:
        atexit.register(leave, ending.code)


def leave(code):
    """Once the threads have ended. Taking all the modules apart would double a short command."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


import_everything()
become_command(*serve())
