"""Background work gives way to urgent work, but never for long."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from hookd.priority import Priority
from tests.support.home import PATIENCE_SECONDS


def test_background_work_waits_until_the_urgent_work_is_done():
    priority = Priority(600, 600)
    with ThreadPoolExecutor() as pool:
        with priority.urgent():
            step = pool.submit(priority.give_way)
            assert wait([step], 0.2).not_done
        assert wait([step], PATIENCE_SECONDS).done


@pytest.mark.parametrize(("longest_wait", "stuck_after"), [(0.01, 600), (600, 0)])
def test_it_goes_on_after_the_longest_wait_or_when_the_urgent_work_is_stuck(longest_wait, stuck_after):
    priority = Priority(longest_wait, stuck_after)
    with ThreadPoolExecutor() as pool, priority.urgent():
        assert wait([pool.submit(priority.give_way)], PATIENCE_SECONDS).done
