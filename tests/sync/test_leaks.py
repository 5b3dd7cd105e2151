"""Secrets in outgoing commits."""

import re

import pytest

from tests.support.user import ANSWER

TOKEN = "ghp_" + "a1B2" * 9


def everything_on(fleet):
    return fleet.git("cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize("secret", [TOKEN, "a stored passphrase"])
def test_a_secret_blocks_the_push_until_it_is_taken_out_and_never_goes(user, fleet, secret):
    user.run("secret", "set", "PHRASE", "--file", input="a stored passphrase")
    user.run("sync")
    note = user.task(body=f"Log in.\nUse {secret} for it.\n", status="ideas")
    said = user.run("sync", code=1).stderr
    assert "Hive/Tasks/Report.md:5:" in said and secret not in said

    user.edit(note, secret, "the key")

    assert "as one commit" in user.run("sync").stdout
    assert "Use the key" in everything_on(fleet) and secret not in everything_on(fleet)


def test_what_only_looks_like_a_secret_can_be_let_through(user, fleet):
    user.task(body=TOKEN, status="ideas")
    mark = re.search(r"\((s\w{8})\)", user.run("sync", code=1).stderr)[1]
    user.settings(not_secrets=[mark])
    user.run("sync")
    assert TOKEN in everything_on(fleet)


def test_a_receipt_that_quotes_a_secret_in_its_envelope_is_found(user, fleet):
    user.agent(ANSWER)
    note = user.task(body=f"Use {TOKEN}.\n")
    user.run("run")
    user.edit(note, TOKEN, "the key")
    assert "Hive/Receipts/" in user.run("sync", code=1).stderr


def test_a_result_with_a_secret_comes_to_the_person_and_stops_nothing_else(user, fleet):
    user.agent(f"test $HIVEVAULT_TASK = Fine || echo ghp_$(printf 'a1B2%.0s' $(seq 9)); {ANSWER}")
    fleet.join("server")
    user.task()
    user.task("Fine")
    user.run("run")
    assert (user.status(), user.status("Fine")) == ("needs-you", "done")
    assert "GitHub token" in user.properties()["waiting_on"] and TOKEN not in everything_on(fleet)
