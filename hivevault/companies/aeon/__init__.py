"""The AEON engine: each cycle is one run of a skill in an AEON workspace, on GitHub."""

from hivevault.companies.aeon.engine import Aeon

ENGINE = Aeon()
