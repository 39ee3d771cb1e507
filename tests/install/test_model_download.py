"""Fetching, repairing and purging a copy of the real model, which a stand-in for Hugging Face serves."""

import os
import shutil

import pytest

from hookd.models.cache import ModelFiles
from tests.support.home import eventually, without_switches, write_files
from tests.support.hub import etag, serve_hub, serve_socks

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FOLDER = "models--Xenova--all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"
REVISION = ModelFiles(REPOSITORY, (WEIGHTS,)).revision


@pytest.fixture
def hub(home, model_dir):
    """The hub, with a home that has no model yet and reaches the hub directly."""
    snapshot = model_dir / FOLDER / "snapshots" / REVISION
    files = {str(file.relative_to(snapshot)): file.read_bytes() for file in snapshot.rglob("*.*")}
    with serve_hub(REPOSITORY, files, REVISION) as server:
        home.env = {k: v for k, v in home.env.items() if not k.startswith("HF_") and "proxy" not in k.lower()}
        home.env |= {"HF_ENDPOINT": server.url, "HOOKD_MODEL_DIR": str(home.path / "models")}
        yield server


@pytest.fixture
def weights(home, hub, model_dir):
    """The weights in the home's own copy of the model."""
    shutil.copytree(model_dir / FOLDER, home.path / "models" / FOLDER)
    return home.path / "models" / FOLDER / "snapshots" / REVISION / WEIGHTS


def move_to_shared_blobs(weights, name):
    """Lay the weights out as the hub's client does a file from Xet storage. Return the shared file."""
    folder = weights.parents[3]
    shared = folder.parent / "blobs" / name[:2] / name
    write_files(folder.parent / "blobs", {".huggingface-shared-blobs": "1", f"{name[:2]}/{name}.refs": ""})
    link = folder / "blobs" / etag(weights.read_bytes())
    weights.rename(shared)
    link.symlink_to(shared)
    weights.symlink_to(link)
    return shared


def test_a_typo_in_the_file_s_name_is_named_and_costs_no_model(home, hub, weights):
    home.configure('[model]\nfile = "onnx/model_quantised.onnx"\n')
    printed = home.run("install").stdout
    assert "has no onnx/model_quantised.onnx" in printed and WEIGHTS in printed
    assert weights.read_bytes() == hub.files[WEIGHTS]


def test_other_weights_are_kept_only_if_they_run_and_never_cost_the_first(home, hub, weights):
    hub.files |= {"broken.onnx": b"not a model", "other.onnx": hub.files[WEIGHTS]}
    for name, works in (("broken.onnx", False), ("other.onnx", True)):
        home.configure(f'[model]\nfile = "{name}"\n')
        assert ("No model" not in home.run("install").stdout) == works == (weights.parents[1] / name).exists()
        assert weights.read_bytes() == hub.files[WEIGHTS]
    assert not list(home.path.glob("models/.locks/*/staging"))


@pytest.mark.parametrize("forbidden", ["/api/", "/resolve/"])
def test_a_refusal_is_quoted(home, hub, forbidden):
    hub.forbidden = forbidden
    assert "127.0.0.1 answered 403 Forbidden (Blocked by policy)" in home.run("install").stdout


def test_the_pinned_revision_is_fetched_and_other_content_is_refused(home, hub):
    hub.files["tokenizer.json"] += b"\n"  # It would load and run.
    assert "tokenizer.json is not the file that hookd was fitted to" in home.run("install").stdout
    assert all(REVISION in path for _, path in hub.requests if REPOSITORY in path)
    assert not (home.path / "models" / FOLDER).exists()


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_the_daemon_repairs_a_model_through_a_socks_proxy_with_the_user_s_token(home, hub, weights, scheme):
    with open(weights, "r+b") as file:  # The model would still run, and give other vectors.
        file.seek(5_000_000)
        file.write(b"damage")
    with serve_socks(hub) as proxy:
        home.env |= {"ALL_PROXY": f"{scheme}://127.0.0.1:{proxy.server_address[1]}", "HF_TOKEN": "dummy"}
        home.run("sync", cwd=home.project({"docs/cache.md": "# Cache\n\nEntries expire after an hour.\n"}))
        eventually(lambda: home.json("status")["model"]["state"] == "ready")
    assert weights.read_bytes() == hub.files[WEIGHTS]
    assert proxy.connections and "Bearer dummy" in hub.tokens


@pytest.mark.parametrize("in_xet", ["", WEIGHTS])
def test_a_download_reports_nothing_and_leaves_no_file_beside_the_models(home, hub, in_xet):
    hub.in_xet = in_xet
    home.env = without_switches(home.env) | {"CLAUDECODE": "1"}
    assert ("No model" in home.run("install").stdout) == bool(in_xet)
    assert any("xet-read-token" in path for _, path in hub.requests) == bool(in_xet)
    assert [path for _, path in hub.requests if REPOSITORY not in path and "xet-read-token" not in path] == []
    assert not any("agent/" in agent for agent in filter(None, hub.agents))
    assert sorted(os.listdir(home.path)) == [".claude", "models", "state"]


def test_repair_reaches_a_shared_blob(home, hub, weights):
    shared = move_to_shared_blobs(weights, "ab" * 32)
    os.truncate(shared, 1000)
    assert "No model" not in home.run("install").stdout
    assert weights.read_bytes() == hub.files[WEIGHTS] and not list(shared.parent.iterdir())


@pytest.mark.parametrize("is_used_by_another", [False, True])
def test_purge_removes_a_shared_blob_unless_another_model_uses_it(home, weights, is_used_by_another):
    shared = move_to_shared_blobs(weights, "ab" * 32)
    other = home.path / "models/models--someone--else/blobs"
    other.mkdir(parents=True)
    if is_used_by_another:
        (other / "weights").symlink_to(shared)
    home.run("uninstall", "--purge", "--yes")
    assert shared.exists() == is_used_by_another
