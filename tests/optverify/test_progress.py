import io
import logging

from optverify import progress


def test_it_prints_a_line_for_each_tenth_and_extrapolates_by_work_and_not_by_jobs(monkeypatch):
    costs, count, clock, stream = [1.0] * 100 + [100.0], 0, [0.0], io.StringIO()
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    shown = progress.Progress(lambda: progress.Work(costs[:count], costs[count:]), stream)
    for count in range(102):
        clock[0] = 3 * sum(costs[:count])
        shown.emit(logging.makeLogRecord({}))
    lines = stream.getvalue().splitlines()
    assert len(lines) == 7 and lines[0] == "0%: 0 of 101 jobs in 0 s"
    assert lines[1] == "10%: 20 of 101 jobs in 60 s, about 9 min left"
    assert lines[-1] == "100%: 101 of 101 jobs in 10 min"
