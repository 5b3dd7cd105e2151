"""The few variables that every sandboxed command inherits."""

import os
from functools import cache

CERTIFICATE_VARIABLES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT"),
)
_PLAIN = ("PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME")
_TOOLCHAIN = ("JAVA_HOME", "GOROOT", "PYENV_VERSION", "RUSTUP_TOOLCHAIN", "DEVELOPER_DIR")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
# These managers look for their toolchains under HOME, which a job does not share.
MANAGER_HOMES = {"RUSTUP_HOME": "~/.rustup", "ASDF_DATA_DIR": "~/.asdf"}


@cache
def allowed() -> dict[str, str]:
    variables = {"PATH": os.defpath, "TERM": "dumb", "NO_COLOR": "1"}
    names = (*_PLAIN, *_TOOLCHAIN, *CERTIFICATE_VARIABLES, *_PROXIES)
    variables |= {name: os.environ[name] for name in names if name in os.environ}
    for name in _PROXIES:
        if "@" in variables.get(name, ""):  # It holds a password, so an agent's `env` must name it.
            del variables[name]
    for name, usual in MANAGER_HOMES.items():
        if os.path.isdir(folder := os.environ.get(name) or os.path.expanduser(usual)):
            variables[name] = folder
    return variables
