"""Takes secret values out of what an agent produced."""

import base64
import json
import os
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from urllib.parse import quote

# A shorter value cannot be told from ordinary text.
_SHORTEST = 6
# Settings that people pass beside their keys. Redacting `production` would only spoil the work.
_PLAIN_NAME = re.compile(r"(^|_)(ENV|MODE|MODEL|REGION|LEVEL|USER|HOST|PORT|BASE_URL|TZ|LANG)$")
# A login that an earlier run was lent is no longer known by value.
_LOGIN_TOKEN = re.compile(rb"sk-ant-o[a-z]t\d\d-[\w-]{40,}")
_LIKELY_SECRET = re.compile(
    r"(?s:-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*)"
    r"|\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|hf_|eyJ)[\w.-]{12,}"
    r"|(?i:((?:password|passphrase|secret|token|api.?key)\w{0,20}"
    r"[\"'*]{0,3}(?: ?[:=]| is\b)[ *]{0,4}"
    r"|bearer |://[^/\s:@]{0,64}:(?=[^\s@/]{1,200}@)))\S+"
)


class Redactor:
    def __init__(self, variables: Mapping[str, str]) -> None:
        forms = {
            form: name
            for name, value in variables.items()
            if len(value) >= _SHORTEST and not _is_plain(name, value)
            for form in _spellings(value)
        }
        self._forms = sorted(forms.items(), key=lambda pair: -len(pair[0]))

    @property
    def knows_secrets(self) -> bool:
        return bool(self._forms)

    def data(self, data: bytes) -> bytes:
        for form, name in self._forms:
            data = data.replace(form, f"[redacted {name}]".encode())
        return _LOGIN_TOKEN.sub(b"[redacted login]", data)

    def found_in(self, data: bytes) -> list[tuple[str, bytes]]:
        """The name of each secret, and the first of its spellings that is there."""
        return list({name: form for form, name in reversed(self._forms) if form in data}.items())

    def finds_secret_in(self, data: bytes) -> bool:
        """Also inside an archive."""
        from hivevault.host import archives

        contents = chain([data], archives.unpacked(data)) if self._forms else ()
        return any(form in content for content in contents for form, _ in self._forms)

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="replace")).decode(errors="replace")


def without_likely_secrets(text: str) -> str:
    """For an excerpt of a person's own note, where a false alarm costs nothing."""
    return _LIKELY_SECRET.sub(r"\1[redacted]", text)


def _is_plain(name: str, value: str) -> bool:
    is_local_path = value.startswith("/") and os.path.exists(value)
    return is_local_path or bool(_PLAIN_NAME.search(name) and not set("@?") & set(value))


def _spellings(value: str) -> Iterator[bytes]:
    """The ways in which a value turns up in logs by accident."""
    raw = os.fsencode(value)
    yield raw
    yield value.encode("utf-16-le", "replace")[:-1]
    yield json.dumps(value)[1:-1].encode()
    yield quote(raw, safe="").encode()
    yield from (line for line in raw.splitlines() if len(line) >= 16)
    for shift in range(3):
        # Only whole groups are the same wherever the value stands in a longer text.
        whole = raw[shift : shift + (len(raw) - shift) // 3 * 3]
        if len(whole) >= 9:
            yield base64.b64encode(whole)
