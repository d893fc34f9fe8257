"""Prints the seconds of each hybrid search with bm25s, onnxruntime and numpy: `query_peer.py WORK.json`."""

# These packages have a virtual environment of their own, which the linters do not see.
# mypy: disable-error-code="import-not-found"

import json
import sys
import time
from pathlib import Path

import bm25s
import minilm
import numpy as np
import Stemmer


class Index:
    def __init__(self, passages: list[str]) -> None:
        self.encoder = minilm.Encoder(minilm.F32)
        self.stemmer = Stemmer.Stemmer("english")
        self.keywords = bm25s.BM25()
        self.keywords.index(self.words(passages), show_progress=False)
        # A product with every row takes the same time whatever the rows hold.
        self.vectors = np.random.default_rng(0).standard_normal((len(passages), minilm.DIMENSIONS), dtype=np.float32)
        self.vectors /= np.linalg.norm(self.vectors, axis=1, keepdims=True)

    def words(self, texts: list[str]) -> list[list[str]]:
        return list(bm25s.tokenize(texts, stemmer=self.stemmer, return_ids=False, show_progress=False))

    def search(self, query: str, top_k: int) -> np.ndarray:
        by_words = self.keywords.get_scores(self.words([query])[0])
        by_meaning = self.vectors @ self.encoder.embed(query)
        scores = weighted(by_words, 0.5) + weighted(by_meaning, 0.5)
        best = np.argpartition(scores, -top_k)[-top_k:]
        return best[np.argsort(-scores[best])]


def weighted(scores: np.ndarray, weight: float) -> np.ndarray:
    least = scores.min()
    return (scores - least) * (weight / max(float(scores.max() - least), 1e-9))


def main(passages: list[str], queries: list[str], top_k: int, warm_up: int) -> None:
    index = Index(passages)

    def timed(query: str) -> float:
        start = time.perf_counter()
        index.search(query, top_k)
        return time.perf_counter() - start

    for query in queries[:warm_up]:
        timed(query)
    print(json.dumps([timed(query) for query in queries]))


main(**json.loads(Path(sys.argv[1]).read_bytes()))
