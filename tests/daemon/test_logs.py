import subprocess
import sys

from hookd.daemon.logs import MAX_LOG_BYTES

NOISE = """
import logging
from hookd.daemon import logs

logs.start()
log = logging.getLogger("hookd.test")
for number in range(30_000):
    log.warning("fault %d, with some words to make the line longer", number)
for _ in range(3):
    try:
        {}["a private" + " prompt"]
    except KeyError:
        log.exception("the same fault")
print(len(logs.incidents()), logs.incidents()[-1].message)
"""


def test_the_log_is_bounded_says_a_repeated_thing_once_and_quotes_no_exception(state):
    state.mkdir()
    assert subprocess.check_output([sys.executable, "-c", NOISE], text=True) == "20 the same fault\n"
    assert [file.stat().st_size <= MAX_LOG_BYTES for file in state.iterdir()] == [True, True]
    written = "".join(file.read_text() for file in state.iterdir())
    assert (written.count("the same fault"), written.count("KeyError")) == (1, 1)
    assert "private prompt" not in written


def test_a_repeated_message_with_another_traceback_is_written_too(state):
    faults = """
import logging
from hookd.daemon import logs

logs.start()
for fail in [lambda: 1 / 0, lambda: [][0]] * 2:
    try:
        fail()
    except Exception:
        logging.getLogger("hookd.test").exception("indexing failed")
"""
    state.mkdir()
    subprocess.run([sys.executable, "-c", faults], check=True)
    written = (state / "daemon.log").read_text()
    assert (written.count("ZeroDivisionError"), written.count("IndexError")) == (1, 1)
