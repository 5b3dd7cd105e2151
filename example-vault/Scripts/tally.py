"""A scripted agent for the demo. It does the three jobs below, on the files that it is given."""

import csv
import os
import re
from collections import defaultdict
from pathlib import Path

INPUTS = Path("inputs")


def rows_of(file: Path) -> list[dict[str, str]]:
    with file.open(newline="") as stream:
        return list(csv.DictReader(stream))


def summarise() -> str:
    days = rows_of(INPUTS / "seattle-weather.csv")
    years = len({day["date"][:4] for day in days})
    by_month = defaultdict(list)
    for day in days:
        by_month[day["date"][5:7]].append(day)
    lines = ["month,rain_mm,max_c"]
    for month, its_days in sorted(by_month.items()):
        rain = sum(float(day["rain_mm"]) for day in its_days) / years
        warmth = sum(float(day["max_c"]) for day in its_days) / len(its_days)
        lines.append(f"{month},{rain:.1f},{warmth:.1f}")
    Path("monthly.csv").write_text("\n".join(lines) + "\n")
    return f"I averaged {len(days):,} days from {years} years into monthly.csv."


def plan_watering() -> str:
    plan = (INPUTS / "Garden plan.md").read_text()
    need, area = (int(re.findall(rf"(\d+) {unit}", plan)[0]) for unit in ("mm", "square"))
    rain = {m["month"]: float(m["rain_mm"]) for m in rows_of(next(INPUTS.glob("*/monthly.csv")))}
    litres = {month: (need - mm) * area for month, mm in rain.items() if mm < need}
    lines = ["| Month | Rain (mm) | Litres to carry |", "|---|---|---|"]
    lines += [f"| {month} | {rain[month]} | {litres[month]:.0f} |" for month in litres]
    Path("watering.md").write_text("\n".join(lines) + "\n")
    return f"{len(litres)} months need watering, about {sum(litres.values()):,.0f} litres in all."


def find_wettest() -> str:
    day = max(rows_of(INPUTS / "seattle-weather.csv"), key=lambda day: float(day["rain_mm"]))
    Path("wettest.md").write_text(f"The wettest day was {day['date']}: {day['rain_mm']} mm.\n")
    return "It is in wettest.md."


JOBS = {"by month": summarise, "watering": plan_watering, "wettest": find_wettest}

title = os.environ["HIVEVAULT_TASK"].lower()
job = next((job for phrase, job in JOBS.items() if phrase in title), None)
if job is None:
    raise SystemExit(f"I am a script, and know only tasks about: {', '.join(JOBS)}")
print(job())
