"""The scripted planner, writer and reviewer of the demo's company."""

import calendar
import csv
import json
import os
import re
import sys
from pathlib import Path

MONTHS = list(calendar.month_name)[1:]
RECORDS = Path(os.environ["HIVEVAULT_VAULT"], "Data/seattle-weather.csv")
TITLE, BRIEF = os.environ["HIVEVAULT_TASK"], sys.stdin.read()
NEEDED_MM = 60


def days_of(month: str) -> list[dict[str, str]]:
    with RECORDS.open(newline="") as stream:
        return [d for d in csv.DictReader(stream) if MONTHS[int(d["date"][5:7]) - 1] == month]


def figures_of(month: str) -> tuple[int, int]:
    """Its rain and its frost nights, in an average year."""
    days = days_of(month)
    years = len({day["date"][:4] for day in days})
    rain = sum(float(day["rain_mm"]) for day in days)
    return round(rain / years), round(sum(float(day["min_c"]) < 0 for day in days) / years)


def plan() -> str:
    if "Your refinement" in BRIEF:
        charter = "Write one guide for each month, with figures from the weather records."
        backlog = ["The guides for spring", "The guides for the rest of the year"]
        hypothesis = "Guides that lead with what to do pass review more often"
        return json.dumps({"charter": charter, "backlog": backlog, "hypothesis": hypothesis})
    months = [m for m in MONTHS if f"Write the {m} guide" not in BRIEF][:3] or MONTHS[-1:]
    tasks = [
        {
            "id": month,
            "title": f"Write the {month} guide",
            "kind": "writing",
            "brief": f"Tell a gardener what {month} is like, and what to do about it.",
            "done": ["It gives the month's rain and frost nights", "It says what to do"],
            "assertions": ["It is one of the twelve guides"],
            "pushback": ["Its figures are not those of the records"],
            "deliverables": ["content.md", "days.csv"],
            "depends_on": months[:number][-1:],
        }
        for number, month in enumerate(months)
    ]
    return json.dumps({"summary": "The next guides, month by month.", "tasks": tasks})


def work(month: str) -> str:
    (rain, frosts), days = figures_of(month), days_of(month)
    advice = [
        "Keep the beds covered at night." if frosts else "No cover is needed at night.",
        "The rain does the watering." if rain >= NEEDED_MM else "Water twice a week.",
    ]
    Path("content.md").write_text(
        f"# {month} in a Seattle garden\n\n"
        + "".join(f"- {line}\n" for line in advice)
        + f"\nRain: {rain} mm. Frost nights: {frosts}. Both are averages of NOAA's records.\n"
    )
    rows = [days[0].keys(), *(day.values() for day in days)]
    Path("days.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    wettest = max(float(day["rain_mm"]) for day in days)
    lesson = f"One {month} day brought {wettest:.0f} mm, which the month's average hides."
    return f"I wrote the guide from {len(days)} days of records.\nLEARNED: {lesson}"


def review(month: str) -> str:
    text, (rain, frosts) = Path("content.md").read_text(), figures_of(month)
    found = {
        "clarity": (len(text.split()) < 100, f"It has {len(text.split())} words"),
        "originality": (text.startswith(f"# {month}"), f"It is to be about {month} alone"),
        "craft": (f"{rain} mm. Frost nights: {frosts}." in text, f"I count {rain} mm and {frosts}"),
        "fit": ("\n- " in text, "A gardener needs a list of what to do"),
    }
    is_good = all(passed for passed, _ in found.values())
    return json.dumps(
        {
            "verdict": "accept" if is_good else "reject",
            "confidence": 0.9,
            "reason": f"Its figures and form are {'right' if is_good else 'not all right'}",
            "scores": {
                axis: {"score": 0.9 if passed else 0.2, "evidence": evidence}
                for axis, (passed, evidence) in found.items()
            },
        }
    )


role, named = os.environ["HIVEVAULT_ROLE"], re.search(rf"({'|'.join(MONTHS)}) guide", TITLE)
if role != "plan" and named is None:
    raise SystemExit("I am a script, and know only the almanac's monthly guides.")
print(plan() if role == "plan" else {"work": work, "review": review}[role](named[1]))
