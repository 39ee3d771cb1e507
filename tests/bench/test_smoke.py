"""The benchmarks run from start to finish on tiny inputs. Their figures are not judged."""

import json
import re
import subprocess
import sys
from pathlib import Path

from tests.memories.support import git
from tests.recall.toy_reranker import write_reranker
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
    print(status.documents, status.pending_embeddings, len(series.hook), rig.memory().rss_mb > 0)
"""
TIME_A_FEW_CHANGES = """
from bench.speed import changes, rig

with rig.scratch_home() as home:
    print(*changes.measure_changes(home, files=20, runs=5), sep="\\n")
"""
TIME_EACH_AGENT = """
from bench.speed import agents, rig

with rig.scratch_home() as home:
    print(*agents.measure_agents(home, documents=5, runs=2), sep="\\n")
"""
TIME_A_FEW_GUARDS = """
from bench.speed import guards, rig

with rig.scratch_home() as home:
    print(*guards.measure_guards(home, 20, 3), *guards.measure_large_work_tree(home, 20, 1), sep="\\n")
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


def test_the_speed_benchmark_times_each_agent(home):
    rows = run(home, script=TIME_EACH_AGENT).stdout
    assert len(re.findall(r"\| 1.1 x \| [\d.]+ x", rows)) == 10


def test_the_speed_benchmark_times_edits_and_commands(home):
    rows = run(home, script=TIME_A_FEW_CHANGES).stdout
    assert re.search(r"Hook p50, an edit \| 2.5 x floor \| [\d.]+ x floor", rows)
    assert "a plan of 12 steps" in rows


def test_the_speed_benchmark_times_guards(home):
    rows = run(home, script=TIME_A_FEW_GUARDS).stdout
    assert re.search(r"a command that changes a file \| 3 x floor \| [\d.]+ x floor", rows)
    assert "longest wait for a conflict" in rows


def write_tiny_clone(home, name):
    """Stand in for a labelled repository. Return its file of labels."""
    money, logs = "docs/adr/0001-money.md", "docs/adr/0002-logs.md"
    files = {
        money: adr("Store money as cents", "An invoice total or a refund amount is whole cents."),
        logs: adr("Write structured logs", "Each request writes one structured audit line."),
        "src/app.py": "def start():\n    return serve()\n",
    }
    write_files(root := home.path / "clones" / name, files)
    for command in (["init"], ["add", "."], ["commit", "--message", "Start"]):
        git(root, *command)
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=root, text=True).strip()
    header = {"name": name, "repo": f"example/{name}", "commit": commit, "paths": ["docs/adr/"]}
    edits = [
        ("breaks", [money], "invoice_total = float(refund_amount) / cents"),
        ("bears", [logs], "write_audit_line(request, structured=True)"),
        ("routine", [], "line_total = count_lines(request)"),
    ]
    labels = [
        {"id": kind, "kind": kind, "relevant": relevant, "also_ok": []}
        | {"tool": "Write", "path": f"src/{kind}.py", "new": [code]}
        for kind, relevant, code in edits
    ]
    write_files(home.path, {f"{name}.jsonl": "\n".join(map(json.dumps, [header, *labels]))})
    return home.path / f"{name}.jsonl"


def test_the_benchmark_of_changes_fits_scores_and_replays(home):
    labels = [write_tiny_clone(home, name) for name in ("shop", "bank")]
    options = ["--cache", home.path / "cache", "--replay", "shop"]
    printed = run(home, "bench.changes", home.path / "clones", *labels, *options).stdout
    for name in ("shop", "bank", "all"):
        assert re.search(rf"^\| {name} \| [01]\.\d\d \|", printed, re.M), printed
    assert "shop: 1 hunks" in printed


def test_the_deep_search_benchmark_scores_each_stage(home, tmp_path):
    write_tiny_corpus(tmp_path, min((REPOSITORY / "bench/quality/prompts").glob("*.jsonl")))
    write_reranker(tmp_path / "reranker", favourite="the")
    options = ["--reranker", tmp_path / "reranker", "--sample", 4, "--vectors", tmp_path / "vectors.bin"]
    printed = run(home, "bench.deep_search", tmp_path, *options).stdout
    assert printed.startswith("4 queries")
    for stage in ("search", "expanded", "reranked"):
        mean_reciprocal_rank = re.search(rf"^{stage}.* (\d\.\d{{3}})  [+-]", printed, re.M)[1]
        assert float(mean_reciprocal_rank) > 0
