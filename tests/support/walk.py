"""People who use three machines and a phone at random, and what must be there when they stop."""

import random
import re
from collections import Counter
from itertools import count

from tests.support.fleet import set_clock
from tests.support.user import ANSWER, statement_in

FOLDERS = ("Hive/Tasks", "Hive/Tasks/Later", "Notes")
# Everything typed has a mark of its own: a Note's opening, a Line, an Item, a Comment or a Value.
MARK = re.compile(r"\b[NLICV]\d+q\b")
EDITS = {"create": 4, "add_line": 8, "reword": 4, "strike": 1, "set_value": 3, "add_item": 3}
EDITS |= {"comment": 3, "rename": 4, "delete": 1}
EVENTS = {"sync": 9, "run": 2, "crash": 4, "add_task": 2, "tick": 2, "commit": 1, "phone": 2}
EVENTS |= {"toggle_network": 2, "skew": 2}


class Walk:
    """A mark may go only when someone removes it from a note that they have before them."""

    def __init__(self, fleet, seed):
        self._fleet, self._random = fleet, random.Random(seed)
        self._numbers = count(1)
        self._kept, self._offline = set(), set()
        fleet.first.settings(whole_vault=True)
        fleet.first.agent(ANSWER)
        fleet.first.write("Hive/.gitignore", "/.writing/\n")
        for _ in range(3):
            self._create(fleet.first)
        for name in ("server", "laptop"):
            fleet.join(name)
        self._phone_clone = fleet.phone()

    def step(self):
        self._act(self._random.choice(self._fleet.machines), EDITS | EVENTS)

    def finish(self):
        for machine in self._fleet.machines:
            self._fleet.go_online(machine)
            machine.run("run")
        self._fleet.sync()

    def faults(self):
        first = self._fleet.first
        marks = Counter(mark for file in _notes(first) for mark in MARK.findall(file.read_text()))
        asked = "".join(file.read_text() for file in first.vault.glob("Hive/Proposals/*.md"))
        offered = {mark for mark in MARK.findall(asked) if mark.startswith("V")}
        signed = (statement_in(file)["predicate"] for file in first.receipts())
        done = Counter(
            re.search(r"N\d+q", str(receipt))[0]
            for receipt in signed
            if receipt["verdict"] == "accepted"
        )
        found = {
            "lost": sorted(self._kept - marks.keys() - offered),
            "doubled": [mark for mark, times in marks.items() if times > 1],
            "accepted twice": [mark for mark, times in done.items() if times > 1],
            "markers": re.findall(r"(?m)^\W*[<>]{7}.*", self._fleet.git("log", "--all", "-pm")),
            "broken": [
                line for line in first.run("check", code=None).stdout.splitlines() if ".md:" in line
            ],
        }
        return {fault: cases for fault, cases in found.items() if cases}

    def _act(self, machine, weights):
        (action,) = self._random.choices(list(weights), list(weights.values()))
        name, notes = machine.env["HIVEVAULT_MACHINE"], _notes(machine)
        if action == "create" or action in EVENTS:
            print(name, action, getattr(self, f"_{action}")(machine) or "")
        elif notes:
            file = self._random.choice(notes)
            opening = re.search(r"N\d+q", file.read_text())[0]
            result = getattr(self, f"_{action}")(file, machine)
            print(
                name,
                action,
                file.relative_to(machine.vault),
                result or "",
                opening,
            )

    def _mark(self, letter):
        self._kept.add(mark := f"{letter}{next(self._numbers)}q")
        return mark

    def _free_path(self, machine, folders):
        """From few names, so that machines meet. No disk holds two that differ only in case."""
        taken = {str(file).lower() for file in _notes(machine)}
        names = [f"{f}/{name}.md" for f in folders for name in ("Plan", "plan", "Shop", "Trip")]
        free = [name for name in names if str(machine.vault / name).lower() not in taken]
        return self._random.choice(free or [f"{folders[0]}/Note {next(self._numbers)}.md"])

    def _create(self, machine, folders=FOLDERS, properties="status: ideas\n"):
        path, mark = self._free_path(machine, folders), self._mark("N")
        # A note with no id is known after a rename by most of its words.
        opening = " ".join(f"{mark}{n}" for n in range(40))
        lines = f"{mark} {opening}\n\n{self._mark('L')}\n{self._mark('L')}\n"
        machine.write(path, f"---\n{properties}---\n{lines}")
        return path, mark

    def _add_task(self, machine):
        return self._create(machine, FOLDERS[:2], 'status: ready\nchecks:\n  - "true"\n')

    def _splice(self, file, pattern, replacement):
        """At one of the places that match. `{}` in the replacement is what matched."""
        text = file.read_text()
        if not (places := list(re.finditer(pattern, text, re.MULTILINE))):
            return None
        place = self._random.choice(places)
        new = replacement().format(place[0])
        self._kept -= set(MARK.findall(place[0])) - set(MARK.findall(new))
        file.write_text(text[: place.start()] + new + text[place.end() :])
        return place[0][:20], new[-20:]

    def _add_line(self, file, machine):
        where = self._random.choice([r"\Z", r"^[NL]\d+q.*\n"])
        start = self._random.choice(["", "\n", "- "])
        return self._splice(file, where, lambda: f"{{}}{start}{self._mark('L')}\n")

    def _reword(self, file, machine):
        return self._splice(file, r"L\d+q", lambda: self._mark("L"))

    def _strike(self, file, machine):
        return self._splice(file, r"^(- L|L|# C|  - I)\d+q\n", lambda: "")

    def _set_value(self, file, machine):
        key = self._random.choice(["colour", "place"])
        return self._splice(file, rf"^{key}: .*", lambda: f"{key}: {self._mark('V')}") or (
            self._splice(file, r"\A---\n", lambda: f"{{}}{key}: {self._mark('V')}\n")
        )

    def _add_item(self, file, machine):
        return self._splice(file, r"^tags:\n", lambda: f"{{}}  - {self._mark('I')}\n") or (
            self._splice(file, r"^status: .*\n", lambda: f"{{}}tags:\n  - {self._mark('I')}\n")
        )

    def _comment(self, file, machine):
        where = r"\A---\n|^(status|colour|place): .*\n|^  - I.*\n"
        return self._splice(file, where, lambda: f"{{}}# {self._mark('C')}\n")

    def _rename(self, file, machine):
        path = self._free_path(machine, FOLDERS[:2] if "Tasks" in file.parts else FOLDERS[2:])
        (machine.vault / path).parent.mkdir(parents=True, exist_ok=True)
        file.rename(machine.vault / path)
        return path

    def _delete(self, file, machine):
        self._kept -= set(MARK.findall(file.read_text()))
        file.unlink()

    def _sync(self, machine):
        return machine.run("sync", code=int(machine in self._offline)).stdout.strip()

    def _run(self, machine):
        return machine.run("run").stdout.strip()

    def _crash(self, machine):
        command = "run" if machine in self._offline else self._random.choice(["sync", "run"])
        write = self._random.randint(1, {"sync": 70, "run": 200}[command])
        return command, write, machine.run_and_crash_at(write, command)

    def _tick(self, machine):
        box = self._random.choice(["Approve", "Reject"])
        for file in machine.proposals():
            if "- [x]" not in file.read_text():
                machine.edit(file, f"- [ ] {box}", f"- [x] {box}")
        return box

    def _commit(self, machine):
        """As obsidian-git does. The git of a killed command may still hold the lock."""
        machine.git("add", "-A", check=False)
        machine.git("commit", "-qm", "vault backup", check=False)

    def _phone(self, machine):
        """It has no merge of ours, so it edits only what it has just pulled."""
        phone = self._phone_clone
        phone.git("pull", "-q", "--ff-only")
        self._act(phone, EDITS)
        self._commit(phone)
        phone.git("pull", "-q", "--no-rebase")
        phone.git("push", "-q")

    def _toggle_network(self, machine):
        self._offline ^= {machine}
        (self._fleet.go_offline if machine in self._offline else self._fleet.go_online)(machine)
        return "offline" if machine in self._offline else "online"

    def _skew(self, machine):
        set_clock(machine, hours := self._random.choice([-30, -5, 3, 30]))
        return hours


def _notes(machine):
    return sorted(file for top in FOLDERS[::2] for file in (machine.vault / top).rglob("*.md"))
