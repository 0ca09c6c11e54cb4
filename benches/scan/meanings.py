"""A vector for each English word stem, so that the classifier can weigh words that it was never shown."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import onnxruntime
import snowballstemmer
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 256
# The model's vocabulary is in order of frequency.
WORDS = 16_000


def load(cache: Path) -> dict[str, NDArray[np.float32]]:
    if not cache.exists():
        stems, vectors = compute()
        np.savez(cache, stems=stems, vectors=vectors)
    stored = np.load(cache)
    return {f"word:{stem}": vector for stem, vector in zip(stored["stems"], stored["vectors"], strict=True)}


def compute() -> tuple[list[str], NDArray[np.float32]]:
    vocabulary = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).get_vocab()
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"))
    words = sorted((word for word in vocabulary if word.isascii() and word.isalpha()), key=vocabulary.get)[:WORDS]
    stemmer, by_stem = snowballstemmer.stemmer("english"), defaultdict(list)
    for start in range(0, len(words), 500):
        batch = words[start : start + 500]
        ids = np.array([[vocabulary[token] for token in ("[CLS]", word, "[SEP]")] for word in batch])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        for word, vector in zip(batch, session.run(None, inputs)[0].mean(axis=1), strict=True):
            by_stem[stemmer.stemWord(word)].append(vector)
    vectors = np.array([np.mean(group, axis=0) for group in by_stem.values()])
    vectors -= vectors.mean(axis=0)
    vectors = vectors @ np.linalg.svd(vectors, full_matrices=False)[2][:DIMENSIONS].T
    return list(by_stem), vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
