"""The monitor rests while its project is unused."""

import time
from types import SimpleNamespace

from hookd.daemon import monitor as monitor_module
from hookd.daemon.monitor import ProjectMonitor
from tests.support.home import eventually


def test_it_rests_while_the_project_is_unused_and_wakes_on_use(tmp_path, monkeypatch):
    monkeypatch.setattr(monitor_module, "_IN_USE_SECONDS", 0)
    monkeypatch.setattr(monitor_module, "_CHECK_SECONDS", 0.001)
    monkeypatch.setattr(monitor_module, "_UNUSED_CHECK_SECONDS", 3600)
    memories = SimpleNamespace(identify=bool, is_identified=bool, update_record=lambda root, always: None)
    monitor, checks = ProjectMonitor(tmp_path, memories), []
    monitor.start(lambda: checks.append("settings"), prepare=lambda: None)
    assert monitor.identified.wait(30)
    time.sleep(0.1)
    assert len(checks) == 1
    monitor.note_use()
    eventually(lambda: len(checks) == 2)
    monitor.stop()
