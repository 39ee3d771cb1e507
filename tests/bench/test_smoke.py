"""The benchmarks run from start to finish on tiny inputs. Their figures are not judged."""

import json
import re
import subprocess
import sys
from pathlib import Path

from tests.support.documents import adr
from tests.support.home import write_files
from tests.support.packages import REPOSITORY

# The tests do not install the two large packages that only give the benchmarks words and draw their plots.
STAND_INS = """
import itertools, sys
from unittest.mock import MagicMock

syllables = [consonant + vowel for consonant in "bdfgklmnprt" for vowel in "aiu"]
words = ["".join(parts) for parts in itertools.product(syllables, repeat=3)]
sys.modules["wordfreq"] = MagicMock(top_n_list=lambda language, count: words[:count])
sys.modules["matplotlib"] = sys.modules["matplotlib.figure"] = MagicMock()
"""
RUN_MODULE = "import runpy; runpy.run_module(sys.argv.pop(1), run_name='__main__')"
# Even the smallest size that the command line offers takes minutes.
BUILD_A_TINY_SIZE = """
from bench.speed import rig, sizes, workload

with rig.scratch_home() as home:
    root = sizes.build(home, passages=30, real_up_to=0)
    status = rig.project_status(root)
    series = rig.time_prompts(root, [workload.question_about(1)])
    print(status.documents, status.pending_embeddings, len(series.hook), rig.rss_mb() > 0)
"""
TIME_A_FEW_CHANGES = """
from bench.speed import changes, rig

with rig.scratch_home() as home:
    print(*changes.measure_changes(home, files=20, runs=5), sep="\\n")
"""


def run(home, *arguments, script=RUN_MODULE):
    command = [sys.executable, "-c", STAND_INS + script, *map(str, arguments)]
    done = subprocess.run(command, cwd=REPOSITORY, env=home.env, capture_output=True, text=True, timeout=600)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_the_speed_benchmark_times_a_real_hook(home):
    root = home.project({"docs/adr/0001-money.md": adr("Store money as cents", "Money is never a float.")})
    write_files(home.path, {"prompts.jsonl": '{"prompt": "can I store money as a float?"}\n' * 3})
    other_hook = ["echo some context", root, home.path / "prompts.jsonl"]
    done = run(home, "bench.speed", "--only", "topics", "--against", *other_hook)
    assert done.returncode == int("**missed**" in done.stdout), done.stderr
    assert re.search(r"\| Topic rebuild \| 200 ms \| [\d.]+ ms", done.stdout)
    assert "(3 of 3 answered)" in done.stdout
    assert re.search(r"\| hookd is faster by .* 3 prompts: ", done.stdout)


def test_the_speed_benchmark_builds_a_project_with_synthetic_vectors(home):
    assert run(home, script=BUILD_A_TINY_SIZE).stdout == "3 0 1 True\n"


def write_tiny_corpus(folder, prompts_file):
    """Stand in for a public corpus: each document is made of two prompts that it should answer."""
    prompts_by_source = {}
    for label in map(json.loads, prompts_file.read_text("utf-8").splitlines()):
        for source in label["relevant"][:1]:
            prompts_by_source.setdefault(source, []).append(label["prompt"][:200])
    documents = {
        source: adr(Path(source).stem, " ".join(prompts[:2])) for source, prompts in prompts_by_source.items()
    }
    write_files(folder / prompts_file.stem / "project", documents)


def test_the_quality_benchmark_fits_and_scores(home, tmp_path):
    prompts_files = sorted((REPOSITORY / "bench/quality/prompts").glob("*.jsonl"))[:5]
    for file in prompts_files:
        write_tiny_corpus(tmp_path, file)
        header = json.dumps({"name": file.stem})
        write_files(tmp_path, {f"labels/{file.name}": f"{header}\n{file.read_text('utf-8')}"})
    options = ["--conversations", tmp_path / "labels", "--vectors", tmp_path / "vectors.bin"]
    done = run(home, "bench.quality", tmp_path, *options)
    assert done.returncode == 0, done.stderr
    for corpus in [*(file.stem for file in prompts_files), "all"]:
        assert re.search(rf"^\| {corpus} \| [01]\.\d\d \|", done.stdout, re.M), done.stdout


def test_the_speed_benchmark_times_edits_and_commands(home):
    rows = run(home, script=TIME_A_FEW_CHANGES).stdout
    assert re.search(r"Hook p50, an edit \| 2.5 x floor \| [\d.]+ x floor", rows)
    assert "a plan of 12 steps" in rows


def test_the_benchmark_of_changes_loads(home):
    """A real run needs clones of the labelled repositories."""
    assert "--replay" in run(home, "bench.changes", "--help").stdout


def test_the_deep_search_benchmark_loads(home):
    """A real run would download the reranker."""
    assert "--reranker" in run(home, "bench.deep_search", "--help").stdout
