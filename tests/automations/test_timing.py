"""Slots against a clock that is stepped through a year, and that knows nothing of schedules."""

import math
import random
import subprocess
import sys
from bisect import bisect_right
from datetime import date, datetime, timedelta
from functools import cache
from itertools import islice, pairwise, takewhile
from zoneinfo import ZoneInfo

import pytest

from hivevault.automations.timing import Timing

ZONES = [
    "America/New_York",
    "Europe/London",
    "Australia/Lord_Howe",
    "America/Santiago",
    "America/Havana",
    "Asia/Kolkata",
]
TICK, DAY = 900, 86400


def at(text):
    return int(datetime.fromisoformat(text).timestamp())


START, END = at("2027-01-01T00:00Z"), at("2028-01-01T00:00Z")


@cache
def shown(zone):
    """Each quarter of an hour, with the wall clock. Within a zone, datetimes compare by that."""
    place = ZoneInfo(zone)
    return [(moment, datetime.fromtimestamp(moment, place)) for moment in range(START, END, TICK)]


@cache
def reached(zone):
    """By time of day: each moment at which the clock first gets to it, or jumps over it."""
    found, due, tick = {}, shown(zone)[0][1], timedelta(seconds=TICK)
    for moment, wall in shown(zone):
        while due <= wall:
            found.setdefault((due.hour, due.minute), []).append((moment, due))
            due += tick
    return found


@cache
def changes(zone):
    return [b[0] for a, b in pairwise(shown(zone)) if (b[1] - a[1]).total_seconds() != TICK]


def assert_slots(timing, expected, zone):
    """From every slot, from around each change of the clocks, and from anywhere."""
    assert [next(timing.after(slot)).timestamp() for slot in expected[:-1]] == expected[1:]
    chance = random.Random(zone)
    near = [c + shift for c in changes(zone) for shift in (-3600, -1, -0.5, 0, 1, 900, 1800, 3599)]
    for moment in [*near, *(chance.uniform(expected[0], expected[-1]) for _ in range(5))]:
        if expected[0] <= moment < expected[-1]:
            place = bisect_right(expected, moment)
            coming = expected[place : place + 3]
            assert [s.timestamp() for s in islice(timing.after(moment), len(coming))] == coming
            since = expected[max(place - 3, 0)]
            assert timing.latest(since, moment).timestamp() == expected[place - 1]


def always(day):
    return True


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize(
    ("schedule", "times", "is_its_day"),
    [
        ("daily 02:15", [(2, 15)], always),
        ("45 1 * * *", [(1, 45)], always),
        ("daily 00:30 and 11:30pm", [(0, 30), (23, 30)], always),
        ("every 1d", [(0, 0)], always),
        ("every 6h", [(0, 0), (6, 0), (12, 0), (18, 0)], always),
        ("0,30 2,3 * * 7", [(2, 0), (2, 30), (3, 0), (3, 30)], lambda d: d.weekday() == 6),
        ("every 2 weeks at 9am", [(9, 0)], lambda d: (d.date() - date(2027, 1, 11)).days % 14 == 0),
        ("sat-mon 8am", [(8, 0)], lambda d: d.weekday() in (5, 6, 0)),
        ("0 9 13 * fri", [(9, 0)], lambda d: d.day == 13 or d.weekday() == 4),
        ("0 9 */2 * 0", [(9, 0)], lambda d: d.day % 2 and d.weekday() == 6),
        ("last day of the month", [(9, 0)], lambda d: (d + timedelta(1)).day == 1),
        ("second sunday of the month 2am", [(2, 0)], lambda d: d.weekday() == 6 and 7 < d.day < 15),
    ],
)
def test_a_named_time_comes_exactly_once_all_year(schedule, times, is_its_day, zone):
    expected = {moment for time in times for moment, day in reached(zone)[time] if is_its_day(day)}
    assert_slots(Timing(schedule, zone), sorted(expected), zone)


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize(
    ("schedule", "matches"),
    [
        ("every 15m", always),
        ("*/30 * * * *", lambda wall: wall.minute % 30 == 0),
        ("hourly", lambda wall: wall.minute == 0),
        ("15 * * * *", lambda wall: wall.minute == 15),
        ("*/15 0-2 * * sun", lambda wall: wall.hour < 3 and wall.weekday() == 6),
    ],
)
def test_a_frequent_schedule_keeps_its_pace_through_both_changes(schedule, matches, zone):
    for change in changes(zone) or [START + 9 * DAY]:
        middle = (change - START) // TICK
        around = shown(zone)[middle - 110 : middle + 110]
        assert_slots(Timing(schedule, zone), [m for m, wall in around if matches(wall)], zone)


def test_hourly_has_one_slot_for_each_hour_of_the_year():
    slots = Timing("hourly", "Europe/London").after(START - 1)
    assert [slot.timestamp() for slot in islice(slots, 8760)] == list(range(START, END, 3600))


@pytest.mark.parametrize(
    ("schedule", "first"), [("30m", "06:00"), ("1h", "06:00"), ("4h", "08:00")]
)
def test_intervals_fall_on_round_times_where_the_offset_is_odd(schedule, first):
    assert f"{next(Timing(schedule, 'Asia/Kathmandu').after(START)):%H:%M}" == first


def test_a_rare_frequent_schedule_is_found_across_several_changes():
    slots = islice(Timing("*/30 1 7 11 *", "America/New_York").after(START), 5)
    assert [slot.isoformat(timespec="minutes") for slot in slots] == [
        "2027-11-07T01:00-04:00",
        "2027-11-07T01:30-04:00",
        "2027-11-07T01:00-05:00",
        "2027-11-07T01:30-05:00",
        "2028-11-07T01:00-05:00",
    ]


@pytest.mark.parametrize(("schedule", "seconds"), [("7h", 7 * 3600), ("every 36 hours", 36 * 3600)])
def test_an_interval_with_no_round_times_ignores_the_clocks(schedule, seconds):
    expected = [m for m in range(at("2024-01-01T00:00Z"), END, seconds) if m >= START]
    for zone in ZONES[:3]:
        assert_slots(Timing(schedule, zone), expected, zone)


def test_latest_includes_both_ends_and_no_more():
    timing, nine = Timing("daily", "UTC"), at("2027-05-05T09:00Z")
    assert timing.latest(nine, nine).timestamp() == nine
    assert timing.latest(nine + 0.5, nine + DAY - 0.5) is None
    assert timing.latest(nine + 1, nine - 1) is None
    assert Timing("every 1s", "Europe/London").latest(0, END + 0.9).timestamp() == END


def test_manual_is_never_due_and_nothing_follows_the_end_of_time():
    assert list(Timing("manual", "UTC").after(START)) == []
    assert Timing("manual", "UTC").latest(START, END) is None
    assert list(Timing("daily", "UTC").after(math.inf)) == []


# From the NYSE's own announcement for 2027.
HOLIDAYS = [
    "01-01",
    "01-18",
    "02-15",
    "03-26",
    "05-31",
    "06-18",
    "07-05",
    "09-06",
    "11-25",
    "12-24",
]
EARLY_CLOSE = "11-26"


@pytest.mark.parametrize(
    ("schedule", "usual", "early"),
    [
        ("market open", "09:30", "09:30"),
        ("market close", "16:00", "13:00"),
        ("30m before market close", "15:30", "12:30"),
        ("15 minutes after market open", "09:45", "09:45"),
        ("market hours", "09:30 10:30 11:30 12:30 13:30 14:30 15:30", "09:30 10:30 11:30 12:30"),
        ("every 3h30m during market hours", "09:30 13:00", "09:30"),
    ],
)
def test_market_schedules_follow_new_york_in_any_zone(schedule, usual, early):
    expected = sorted(
        moment
        for times, is_early in ((usual, False), (early, True))
        for time in times.split()
        for moment, day in reached("America/New_York")[int(time[:2]), int(time[3:])]
        if day.weekday() < 5 and (name := f"{day:%m-%d}") not in HOLIDAYS
        if (name == EARLY_CLOSE) == is_early
    )
    timing = Timing(schedule, "Asia/Kolkata")
    slots = list(takewhile(lambda slot: slot.timestamp() < END, timing.after(START)))
    assert [slot.timestamp() for slot in slots] == expected
    assert str(slots[0].tzinfo) == "Asia/Kolkata"
    assert_slots(timing, expected, "America/New_York")


def test_a_slot_after_the_close_may_fall_on_a_day_without_trading():
    slots = Timing("10h after market close", "UTC").after(at("2027-01-09T01:00-05:00"))
    assert next(slots).timestamp() == at("2027-01-09T02:00-05:00")


def test_the_local_zone_is_the_one_the_machine_names(checkout):
    code = "from hivevault.automations.timing import local_zone; print(local_zone())"
    said = subprocess.check_output(
        [sys.executable, "-c", code], env={"TZ": "Asia/Tokyo"}, cwd=checkout, text=True
    )
    assert said == "Asia/Tokyo\n"
