"""A tiny stand-in for the cross-encoder, in the real file formats."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers


def write_reranker(folder, favourite):
    """Write a cross-encoder whose score grows with how often its favourite word occurs."""
    folder.mkdir()
    tokenizer = Tokenizer(models.WordLevel({"[PAD]": 0, "[UNK]": 1, favourite: 2}, "[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text('{"model_max_length": 512, "pad_token": "[PAD]"}')
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["worth", "input_ids"], ["each"]),
            helper.make_node("ReduceSum", ["each"], ["logits"], axes=[1]),
        ],
        "reranker",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", 1])],
        [numpy_helper.from_array(np.array([0, 0, 20], np.float32), "worth")],
    )
    save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=8),
        folder / "model.onnx",
    )
