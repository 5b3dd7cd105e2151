"""With no planner, a requirements note is broken down by its headings and lists."""

import pytest

from hivevault.planning.requirements import Document
from tests.support.automations import tasks_of
from tests.support.plans import crew, part, plan, planner

PRD = """---
tags:
  - product
---
# Export feature

- Owner: the data team

## Background
- People ask for it

## Functional requirements

### Core
1. Export a report as **CSV**
   - Commas in a cell are quoted
2. [x] Show the export button

### Should have
- [ ] Research which formats rivals offer
- Write the user guide
- Deploy the worker
- Test the export on large reports
- ~~Export as fax~~

%% - Not yet agreed %%

```
- An example
```

## Out of scope
- PDF

## Acceptance criteria
- It takes under a minute

## Risks
- Large reports
"""
ENGINEERING = "[[Engineering discipline]]"


@pytest.fixture(autouse=True)
def _crew(user):
    crew(user)


@pytest.mark.parametrize(
    "saved", [PRD, "\ufeff" + PRD.replace("\n", "\r\n")], ids=["plain", "windows"]
)
def test_each_requirement_becomes_a_task_with_the_matching_loop(user, saved):
    user.write("Specs/Export.md", saved)
    before = user.snapshot()
    shown = user.json("swarm", "--prd", "Export", "--preview")
    assert user.snapshot() == before
    assert shown["risks"][0] == "Large reports" and "no test check" in shown["risks"][2]
    assert shown["risks"][1] == "No task was made of: Background and Out of scope."
    tasks = user.json("swarm", "Specs/Export.md")["tasks"]
    assert [(task["title"], task["loop"]) for task in tasks] == [
        ("Export a report as CSV", ENGINEERING),
        ("Research which formats rivals offer", "[[Research]]"),
        ("Write the user guide", "[[Content]]"),
        ("Test the export on large reports", ENGINEERING),
        ("Deploy the worker", ENGINEERING),
    ]
    assert tasks[-2]["depends_on"] == ["[[Hive/Tasks/Export a report as CSV]]"]
    text = (user.vault / tasks[0]["path"]).read_text()
    assert "- Commas in a cell are quoted\n\n## For the whole" in text and "under a minute" in text
    assert tasks[0]["attachments"] == ["[[Specs/Export]]"] and not user.runs()


@pytest.mark.parametrize(
    "text",
    [
        "## Scope\n**In scope**\n- CSV export\n- Audit log\n\n**Out\u00a0of\u00a0scope**\n- Fax\n\nNot in this release:\n- PDF\n",
        "## Features\n- CSV export\n- [/] Audit log\n## Features we will not build\n- Fax\n",
        "# PRD\n## 3 Requirements\n### 3.1 CSV export\n- Is UTF-8\n### 3.2 Audit log\nEach change is kept.\n",
        "## User stories\n### US-001: CSV export\n**Acceptance criteria:**\n- [ ] Typecheck passes\n### US-002: Audit log that is not lost\n",
        "## Requirements\nFR-1: CSV export\n**FR-2:** Audit log\n",
        "## Requirements\n| ID | Requirement | Priority |\n|---|:-:|---|\n| R1 | CSV export | Must |\n| R2 | Audit log | Could |\n",
        "Some words.\n\n**Requirements**\n* CSV export\n* Audit log\n\n**Timeline**\n* May\n",
    ],
    ids=range(7),
)
def test_documents_as_people_write_them(text):
    first, second = (item.partition("\n")[0] for item in Document.of(text).requirements)
    assert "CSV export" in first and "Audit log" in second


def test_the_conditions_of_an_order_are_not_its_tasks(user):
    told = user.run("swarm", "Write a post\n## Requirements\n- Short", "--preview", code=1)
    assert "Ada's plan" in told.stderr


def test_a_marked_task_can_be_the_document_itself(user):
    user.task("Launch", "# Requirements\n- Write the launch post\n- Draft the FAQ\n", plan=True)
    user.run("run")
    assert user.statuses() == {"done": 3}


def test_a_planner_gets_the_document_if_there_is_one(user):
    user.write("Export.md", PRD)
    planner(user, plan(part("all")), before="grep -q 'Commas in a cell' || exit 1")
    assert [task["title"] for task in user.json("swarm", "--prd", "Export")["tasks"]] == [
        "Write all"
    ]


def test_too_many_requirements_are_refused_and_none_is_dropped(user):
    user.write("Big.md", "## Features\n" + "".join(f"- Feature {n}\n" for n in range(30)))
    assert "30 requirements" in user.run("swarm", "--prd", "Big", code=1).stderr
    assert "no note named" in user.run("swarm", "--prd", "Small", code=1).stderr
    assert not tasks_of(user)
