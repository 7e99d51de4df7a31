"""Guards from each source of values, through each command that shows them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

DEMOS = Path(__file__).parents[2] / "demo_apps"


def cases(limit):
    return [(n, amount, "pay" if amount <= limit else "review") for n, amount in AMOUNTS]


AMOUNTS = list(enumerate([*range(50, 1001, 50)] * 2, 1))


def mint(limit):
    traces = "".join(f"trace\nwithdraw {amount}\n{then}\n" for _, amount, then in cases(limit))
    return "types\nwithdraw amount:N\npay\nreview\n" + traces


def table(limit):
    rows = (f"{n},withdraw,{amount}\n{n},{then},\n" for n, amount, then in cases(limit))
    return "case,event,amount\n" + "".join(rows)


def spans(limit):
    def span(trace, number, name, *attributes):
        ids = {"traceId": f"{trace:032x}", "spanId": f"{trace * 10 + number:016x}"}
        parent = {"parentSpanId": f"{trace * 10:016x}"} if number else {}
        times = {"startTimeUnixNano": 1 + 2 * number, "endTimeUnixNano": 2 + 2 * (number or 9)}
        return {**ids, **parent, **times, "name": name, "attributes": attributes}

    found = []
    for n, amount, then in cases(limit):
        attribute = {"key": "amount", "value": {"intValue": str(amount)}}
        found += [span(n, 0, "serve"), span(n, 1, "withdraw", attribute), span(n, 2, then)]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": found}]}]})


@pytest.mark.parametrize(("write", "suffix"), [(mint, "txt"), (table, "csv"), (spans, "json")])
def test_values_in_files_become_guards_that_every_command_shows(analyze, write, suffix):
    for name, limit in ("old", 500), ("new", 800):
        Path(f"{name}.{suffix}").write_text(write(limit))
        analyze("mine", f"{name}.{suffix}", "--learner", "efsm", "-o", f"{name}.model")
    assert analyze("check", "old.model", f"old.{suffix}").status == 0
    checked = analyze("check", "old.model", f"new.{suffix}")
    assert checked.status == 1
    assert "withdraw with amount 550; it was only seen with amount <= 500" in checked.out
    for new in "new.model", f"new.{suffix}":
        compared = analyze("diff", "old.model", new)
        assert compared.status == 1
        assert "the limit moved from 500 to 800" in compared.out
    analyze("mine", f"new.{suffix}", "-o", "plain.model")
    assert "guards were not compared" in analyze("diff", "old.model", "plain.model").out
    for form in "json", "dot":
        assert "amount <= 500" in analyze("export", "old.model", "--format", form).out


def test_only_guards_see_the_fault_of_the_bank_demo(analyze, monkeypatch, tmp_path):
    shutil.copytree(DEMOS / "bank", "old")
    subprocess.run([sys.executable, DEMOS / "faulty.py", "bank", "new"], check=True)
    for version in "old", "new":
        monkeypatch.chdir(tmp_path / version)
        subprocess.run([sys.executable, "-m", "pytest", "-q"], check=True)
        assert analyze("record", "-o", "run", "--", sys.executable, "day.py").status == 0
    monkeypatch.chdir(tmp_path)
    assert analyze("diff", "old/run", "new/run").status == 0
    compared = analyze("diff", "old/run", "new/run", "--learner", "efsm", "--format", "json")
    [finding] = compared.json["findings"]
    assert finding["message"].endswith("amount <= 800: the limit moved from 500 to 800")
