"""Recognises keys and tokens by their shape. A hit stops a push, so each shape is a narrow one."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

# Each begins with a literal, which `re` finds many times faster than a choice of them.
_SHAPES = {
    "a private key": [
        rb"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----[\s\S]{0,200}?[\w+/]{40}"
        # To its end, since keys of one type open alike.
        rb"(?:[\s\S]{0,16000}?(?:-----END|\Z))?"
    ],
    "an Anthropic key": [rb"sk-ant-[\w-]{32,}"],
    "an API key": [rb"sk-(?:proj|svcacct|admin|or-v1)-[\w-]{32,}", rb"sk-[A-Za-z0-9]{32,}"],
    "an AWS key": [rb"AKIA[A-Z0-9]{16}\b", rb"ASIA[A-Z0-9]{16}\b"],
    "a GitHub token": [rb"gh[pousr]_[A-Za-z0-9]{36,}", rb"github_pat_\w{50,}"],
    "a GitLab token": [rb"glpat-[\w-]{20,}"],
    "a Google key": [rb"AIza[\w-]{35}(?![\w-])"],
    "a Hugging Face token": [rb"hf_[A-Za-z]{34}\b"],
    "an npm token": [rb"npm_[A-Za-z0-9]{36}\b"],
    "a PyPI token": [rb"pypi-AgE[\w-]{50,}"],
    "a Slack token": [
        rb"xox[abeprs]-\d[\w-]{20,}",
        rb"https://hooks\.slack\.com/services/[\w/]{40,}",
    ],
    "a Stripe key": [rb"sk_live_[A-Za-z0-9]{20,}", rb"rk_live_[A-Za-z0-9]{20,}"],
}


class Find(NamedTuple):
    what: str
    value: bytes


def by_shape(data: bytes) -> Iterator[Find]:
    for what, shape in _compiled():
        for found in shape.finditer(data):
            # In the middle of a word, it is a part of some longer code.
            before = data[max(found.start() - 2, 0) : found.start()]
            if not before[-1:].isalnum() or before == rb"\n":
                yield Find(what, found[0])


@cache
def _compiled() -> list[tuple[str, re.Pattern[bytes]]]:
    return [(what, re.compile(shape)) for what, shapes in _SHAPES.items() for shape in shapes]
