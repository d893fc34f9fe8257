"""all-MiniLM-L6-v2 on onnxruntime, from Xenova's export of it: one unpadded text at a time, on one thread."""

# These packages have a virtual environment of their own, which the linters do not see.
# mypy: disable-error-code="import-not-found"

from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
F32 = "onnx/model.onnx"
INT8 = "onnx/model_quantized.onnx"
DIMENSIONS = 384
WINDOW = 256


def fetch(name: str) -> Path:
    return Path(hf_hub_download(REPOSITORY, name))


class Tokens:
    def __init__(self) -> None:
        self.tokenizer = Tokenizer.from_file(str(fetch("tokenizer.json"))).compile()

    def of(self, text: str) -> list[int]:
        """All of them, although tokenizer.json asks to pad and cut to 128."""
        ids = list(self.tokenizer.encode(text, padding=None, truncation=None).ids)
        if len(ids) > WINDOW:
            raise ValueError(f"{len(ids)} tokens, which toolbay would embed in several windows: {text}")
        return ids


class Encoder:
    def __init__(self, weights: str) -> None:
        self.tokens = Tokens()
        options = onnxruntime.SessionOptions()
        # Idle threads spin, which wastes CPU time and takes cores from numpy.
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(str(fetch(weights)), options)

    def embed(self, text: str) -> np.ndarray:
        ids = np.array([self.tokens.of(text)], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self.session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)
