"""Prints the CPU-seconds that a loaded model takes to embed some passages: `embedding_peer.py WORK.json`."""

# These packages have a virtual environment of their own, which the linters do not see.
# mypy: disable-error-code="import-not-found"

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import minilm
import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

Embed = Callable[[list[str]], list[np.ndarray]]


def load_fastembed(passages: list[str], threads: int | None) -> Embed:
    """On the export that the other scripts use: not every mirror has fastembed's own."""
    for name in [minilm.F32, "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]:
        minilm.fetch(name)
    source = ModelSource(hf=minilm.REPOSITORY)
    TextEmbedding.add_custom_model(minilm.REPOSITORY, PoolingType.MEAN, True, source, minilm.DIMENSIONS, minilm.F32)
    folder = minilm.fetch("config.json").parent
    model = TextEmbedding(minilm.REPOSITORY, threads=threads, specific_model_path=str(folder))

    tokens = minilm.Tokens()
    read, whole = model.token_count(passages), sum(len(tokens.of(passage)) for passage in passages)
    if read != whole:
        sys.exit(f"fastembed reads {read} tokens of {whole}")
    return lambda texts: list(model.embed(texts))


def load_int8() -> Embed:
    encoder = minilm.Encoder(minilm.INT8)
    return lambda texts: [encoder.embed(text) for text in texts]


def main(runtime: str, passages: list[str]) -> None:
    threads = {"fastembed": None, "fastembed-serial": 1}
    embed = load_int8() if runtime == "int8" else load_fastembed(passages, threads[runtime])
    embed(passages[:1])
    start = time.process_time()
    embed(passages)
    print(time.process_time() - start)


main(**json.loads(Path(sys.argv[1]).read_bytes()))
