"""Urgent work takes turns, but never waits for long."""

import threading
from concurrent.futures import ThreadPoolExecutor

from hookd.priority import Priority
from tests.support.home import PATIENCE_SECONDS


def enter(priority, patience, entered):
    with priority.urgent(patience):
        entered.set()


def test_urgent_work_waits_for_the_work_before_it():
    priority, entered = Priority(600, 600), threading.Event()
    with ThreadPoolExecutor() as pool:
        with priority.urgent():
            pool.submit(enter, priority, 600, entered)
            assert not entered.wait(0.2)
        assert entered.wait(PATIENCE_SECONDS)


def test_it_goes_ahead_when_its_patience_or_the_longest_wait_runs_out():
    for priority, patience in ((Priority(600, 600), 0.01), (Priority(0.01, 600), 600)):
        entered = threading.Event()
        with ThreadPoolExecutor() as pool, priority.urgent():
            pool.submit(enter, priority, patience, entered)
            assert entered.wait(PATIENCE_SECONDS)
