"""Convert a cross-encoder's weights to a folder that `model.reranker` can name.

For machines that can download the weights but not their ONNX export. It needs an environment of its own:

    python -m venv /tmp/convert && /tmp/convert/bin/pip install torch==2.13.0 transformers onnx
    /tmp/convert/bin/python bench/convert_reranker.py /tmp/reranker
"""

import argparse
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


class Logits(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(INPUTS, tensors, strict=True))).logits


def convert(name: str, folder: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name, attn_implementation="eager")
    tokenizer.save_pretrained(folder)
    model.config.save_pretrained(folder)
    # Two lengths, so that the traced graph handles padding.
    sample = tokenizer(["a query"] * 2, ["a passage", "a longer passage"], padding=True, return_tensors="pt")
    torch.onnx.export(
        Logits(model).eval(),
        tuple(sample[name] for name in INPUTS),
        folder / "model.onnx",
        input_names=INPUTS,
        output_names=["logits"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in INPUTS} | {"logits": {0: "batch"}},
        dynamo=False,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="cross-encoder/ms-marco-MiniLM-L6-v2")
    arguments = parser.parse_args()
    convert(arguments.model, arguments.folder)
