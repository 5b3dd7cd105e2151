"""Errors that are shown to a person as they stand."""


class Refusal(Exception):
    """hivevault will not do this. The message gives the cause and what to do next."""


class Fatal(BaseException):
    """A refusal that ends the daemon. It passes the guards that keep one task's trouble its own."""


def cause_of(error: Exception) -> str:
    """Any error as a sentence."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return (
        str(error)
        if isinstance(error, Refusal)
        else f"hivevault met a fault of its own, {error!r}."
    )
