"""Schedules and time zones as people type them."""

import pytest
import yaml

from hivevault.vault import schedules, values, yaml_advice
from hivevault.vault.problems import Invalid

SCHEDULE = {"type": "string", "format": "schedule"}
ZONE = {"type": "string", "format": "time-zone"}


def refusal(typed, rule):
    with pytest.raises(Invalid) as raised:
        values.clean(typed, rule)
    return f"{raised.value.cause}. {raised.value.fix}"


MEANINGS = {
    "Every 15 minutes": ["every 15m", "15m", " Every\u00a015 Minutes ", "900s"],
    "Every 1 hour 30 minutes": ["every 90 minutes", "1.5h", "every 1 hour and 30 minutes"],
    "Every 2 hours": ["every 2 hours", "every other hour"],
    "Every hour": ["hourly", "every hour", "once an hour"],
    "Every minute": ["every minute"],
    "Every second": ["every 1s"],
    "Every day at 00:00": ["every 1d", "24h", "daily at midnight", "daily 12am"],
    "Every 14 days at 09:00": ["every 2 weeks at 9am"],
    "Every day at 09:00": ["daily", "daily 09:00", "daily at 9", "every day", "9 a.m. daily"],
    "Every day at 21:30": ["every day at 9:30pm", "“Daily 9.30\u202fPM”"],
    "Every day at 09:00 and 17:00": ["daily 9am and 5pm", "daily at 17:00, 9:00"],
    "Weekdays at 08:00": ["weekdays 8am", "mon-fri 8am", "Mon\u2013Fri 8am", "Monday to Friday at 8"],
    "Weekends at 12:00": ["weekends noon", "sat & sun 12pm"],
    "Mondays at 09:00": ["mondays 9am", "weekly", "every week", "every 1 week"],
    "Mondays and Thursdays at 17:30": ["every Mon and Thu at 17:30", "thurs/mon 5:30 pm"],
    "Monthly on the 1st at 08:00": ["monthly on the 1st at 8am", "monthly 8am", "monthly at 8"],
    "Monthly on the 15th and last day at 09:00": ["15th and last day of every month"],
    "Monthly on the 31st (in months that have it) at 09:00": ["monthly on the 31st"],
    "Monthly on the last day at 09:00": ["last day of the month"],
    "Monthly on the last weekday at 09:00": ["last weekday of the month"],
    "Monthly on the last Friday at 09:00": ["last Friday of each month"],
    "Yearly on 1 January at 09:00": ["yearly"],
    "Only when run by hand": ["manual"],
    "At the NYSE's open": ["market open", "at Market Open"],
    "30 minutes before the NYSE's close": ["30m before market close", "half an hour before the market closes"],
    "Every hour while the NYSE is open": ["market hours", "hourly during market hours"],
    "Every 15 minutes while the NYSE is open": ["every 15m during market hours"],
    "At 00:00 on Sunday": ["@weekly", "0 0 * * 7", "0 0 * * SUN"],
    "At 09:00 on Friday through Sunday": ["0 9 * * fri-sun"],
    "At 09:00 on Monday": ["0 9 * * 1"],
    "At 09:00 every day": ["0 9 * * *", "0 9 1-31 * 1", "0 9 15 * 0-6"],
}  # fmt: skip


@pytest.mark.parametrize("meaning", MEANINGS)
def test_a_schedule_keeps_its_text_and_says_how_it_was_understood(meaning):
    for typed in MEANINGS[meaning]:
        assert values.clean(typed, SCHEDULE) == typed.strip()
        assert schedules.parse(typed).meaning == meaning, typed


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("60 * * * *", "has 60 in its minute field, which is out of range. Use 0 to 59"),
        ("0 9-24 * * *", "has 24 in its hour field"),
        ("0 0 0 * *", "has 0 in its day-of-month field"),
        ("0 0 1 13 *", "has 13 in its month field"),
        ("0 0 * * 8", "has 8 in its day-of-week field"),
        ("0 0 9 * * *", "has 6 fields, and cron has 5. Leave out seconds"),
        ("0 9 * *", "has 4 fields"),
        ("0 0 30 2 *", "a date that never comes"),
        ("0 0 */31 * 1#3", "a date that never comes"),
        ("*/90 * * * *", "a step of 90 in its minute field"),
        ("*/0 * * * *", "a step of 0"),
        ("0 22-2 * * *", "runs backwards. Split it in two, as in 22-23,0-2"),
        ("0 9 * * monday", "`monday` in its day-of-week field"),
        ("0 9, * * *", "a stray comma in its hour field"),
        ("@reboot", "is not a cron nickname"),
        ("every 500ms", "under 1s"),
        ("every 0m", "under 1s"),
        ("every 1.5s", "not a whole number of seconds"),
        ("every 15", "no unit"),
        ("every 400d", "over a year"),
        ("every 2h at 9am", "not whole days"),
        ("every 2 days at 9am and 5pm", "needs one time"),
        ("every 15m on weekdays", "cron for certain days and hours"),
        ("every 15 minuts", "Write minutes for minuts"),
        ("dialy", "Write daily for dialy"),
        ("weekdays except friday", "has `except`"),
        ("daily 9am EST", "Give the zone in `timezone`"),
        ("daily 25:00", "has 25:00, which is not a time of day"),
        ("daily 13pm", "not a time of day"),
        ("daily at 5", "Write 05:00 or 17:00"),
        ("daily 9 and 10pm", "whether 9 is before or after noon"),
        ("daily 9am-5pm", "a range of times"),
        ("daily at", "stops short after `at`"),
        ("9am", "on which days"),
        ("mon 9am and fri 5pm", "days between its times"),
        ("biweekly", "could mean several things"),
        ("every other monday", "does not say which"),
        ("every 2nd month", "does not say which"),
        ("every 8 weekdays", "does not say which"),
        ("every second monday", "does not name its days clearly"),
        ("monthly 15", "a day or an hour"),
        ("monthly on the 32nd", "which no month has"),
        ("market lunch", "not a known market schedule"),
        ("2d before market open", "less than 24h"),
        pytest.param("daily " * 100, "too long", id="long"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(typed, said):
    assert said in refusal(typed, SCHEDULE)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("america/new york", "America/New_York"),
        ("“EUROPE / LONDON”", "Europe/London"),
        ("utc", "UTC"),
        ("Asia/Calcutta", "Asia/Calcutta"),
    ],
)
def test_a_zone_gets_its_proper_name(typed, name):
    assert values.clean(typed, ZONE) == name


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("EST", "as in America/New_York"),
        ("cst", "America/Chicago or Asia/Shanghai"),
        ("IST", "Asia/Kolkata, Europe/Dublin or Asia/Jerusalem"),
        ("UTC+2", "is an offset"),
        ("Europe/Londn", "Use Europe/London"),
        ("new york", "Use America/New_York"),
        ("Mars/Olympus", "is not a known time zone. Name a region and a city"),
        ("localtime", "is not a known time zone"),
    ],
)
def test_a_bad_zone_is_refused_with_advice(typed, said):
    assert said in refusal(typed, ZONE)


@pytest.mark.parametrize("cron", ["*/5 * * * *", "* * * * *", "@daily"])
def test_cron_that_yaml_cannot_read_is_told_to_use_quotes(cron):
    text = f"enabled: true\nschedule: {cron}\ntimezone: UTC\n"
    with pytest.raises(yaml.YAMLError) as raised:
        yaml.load(text, yaml.CSafeLoader)
    advice = yaml_advice.explain(text, raised.value)
    assert advice.line == 2
    assert advice.cause == f"a value that starts with {cron[0]} needs quotes: schedule: {cron}"
    assert "quotes" in advice.fix
