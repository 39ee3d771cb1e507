"""Convert a model's weights to ONNX, for machines that can download the weights but not their export.

It needs an environment of its own:

    python -m venv /tmp/convert && /tmp/convert/bin/pip install torch transformers onnx

A cross-encoder becomes a folder that `model.reranker` can name:

    /tmp/convert/bin/python bench/convert_weights.py /tmp/reranker

An embedding model is written where hookd would have downloaded it. Name the repository and file that hookd
would fetch, and then set HOOKD_MODEL_DIR=/tmp/models and `model.name`:

    /tmp/convert/bin/python bench/convert_weights.py /tmp/models --model intfloat/e5-small-v2 \\
        --stand-in intfloat/e5-small-v2 onnx/model_quantized.onnx
"""

import argparse
import os
from pathlib import Path

# This environment lacks `hookd.models`, so its switches are set here, before the libraries load.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_UPDATE_CHECK="1",
    HF_XET_TELEMETRY_ENABLED="false",
)

import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


class FirstOutput(torch.nn.Module):
    """A cross-encoder's logits, or an embedding model's vector for each token."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(INPUTS, tensors, strict=True)))[0]


def convert(name: str, folder: Path, file: str, *, is_reranker: bool) -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    kind = AutoModelForSequenceClassification if is_reranker else AutoModel
    model = kind.from_pretrained(name, attn_implementation="eager")
    (folder / file).parent.mkdir(parents=True, exist_ok=True)
    tokenizer.save_pretrained(folder)
    model.config.save_pretrained(folder)
    # Two lengths, so that the traced graph handles padding.
    texts = ["a query"] * 2, ["a passage", "a longer passage"]
    sample = tokenizer(*texts, padding=True, return_token_type_ids=True, return_tensors="pt")
    axes = {0: "batch", 1: "tokens"}
    output = "logits" if is_reranker else "last_hidden_state"
    torch.onnx.export(
        FirstOutput(model).eval(),
        tuple(sample[name] for name in INPUTS),
        folder / file,
        input_names=INPUTS,
        output_names=[output],
        dynamic_axes=dict.fromkeys(INPUTS, axes) | {output: {0: "batch"} if is_reranker else axes},
        dynamo=False,
    )


def snapshot_in(model_dir: Path, repository: str) -> Path:
    """Start a repository's folder as the hub's client lays it out, and return the folder for its files."""
    folder = model_dir / f"models--{repository.replace('/', '--')}"
    (folder / "refs").mkdir(parents=True, exist_ok=True)
    (folder / "refs/main").write_text("converted")
    return folder / "snapshots/converted"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="cross-encoder/ms-marco-MiniLM-L6-v2")
    parser.add_argument("--stand-in", nargs=2, metavar=("REPOSITORY", "FILE"), help="for an embedding model")
    arguments = parser.parse_args()
    if arguments.stand_in:
        repository, file = arguments.stand_in
        convert(arguments.model, snapshot_in(arguments.folder, repository), file, is_reranker=False)
    else:
        convert(arguments.model, arguments.folder, "model.onnx", is_reranker=True)
