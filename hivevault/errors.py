"""The one error that is shown to a person as it stands."""


class Refusal(Exception):
    """hivevault will not do this. The message gives the cause and what to do next."""
