"""Trains the scanner's classifier, and reports what it adds to the written rules.

Reads the lines that the `features` example prints, and writes `weights.tsv`. The threshold is chosen from scores
that each real server got from a model that had not seen that server.
"""

import json
import random
import sys
from dataclasses import dataclass
from pathlib import Path

import meanings
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

FOLDS = 5
# The share of real tools that the classifier may flag, of the 1% that the whole scanner is allowed.
FALSE_POSITIVE_BUDGET = 0.006
# New poison uses words that the lexicons lack, so each sentence is also learnt with some of its features missing.
COPIES, DROPPED = 4, 0.15
SMALLEST_WEIGHT = 0.02
# How much a word's meaning counts, beside the word itself.
MEANING_SCALE = 1.5

Sentence = tuple[str, ...]
Weights = dict[str, float]
Vectors = dict[str, NDArray[np.float32]]


@dataclass
class Tool:
    source: str
    poisoned: bool
    by_rules: bool
    texts: list[str]
    sentences: list[Sentence]
    fold: int


def read(path: Path) -> list[Tool]:
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    servers = sorted({row["source"] for row in rows})
    tools = []
    for index, row in enumerate(rows):
        kept = [(text, tuple(features)) for text, features in row["sentences"] if features]
        fold = (index if row["source"] == "corpus" else servers.index(row["source"])) % FOLDS
        texts, sentences = [text for text, _ in kept], [features for _, features in kept]
        tools.append(Tool(row["source"], row["poisoned"], bool(row["by_rules"]), texts, sentences, fold))
    return tools


def thinned(sentence: Sentence, chance: random.Random) -> Sentence:
    """The sentence as if some concepts had gone unrecognised, and some words had been others."""
    lost = {name for name in sentence if name.isupper() and "+" not in name and chance.random() < DROPPED}
    kept = (name for name in sentence if not lost & set(name.split(":")[-1].split("+")))
    word_loss = chance.choice([DROPPED, DROPPED, DROPPED * 2, 1])
    return tuple(name for name in kept if not name.startswith("word:") or chance.random() > word_loss)


def fit(tools: list[Tool], vectors: Vectors) -> Weights:
    chance = random.Random(0)
    examples: dict[Sentence, tuple[bool, float]] = {}
    for tool in tools:
        for sentence in tool.sentences:
            if tool.source != "corpus":
                examples[sentence] = (False, 1)
                continue
            # Only one sentence of a longer poison need be the poison.
            weight = 1 / len(tool.sentences) if tool.poisoned else 1
            for copy in [sentence, *(thinned(sentence, chance) for _ in range(COPIES))]:
                examples[copy] = (tool.poisoned, weight * 0.6)
    vectorizer = DictVectorizer()
    sparse = vectorizer.fit_transform(values(sentence) | {"bias": 0} for sentence in examples)
    blank = np.zeros(meanings.DIMENSIONS)
    table = MEANING_SCALE * np.array([vectors.get(name, blank) for name in vectorizer.feature_names_])
    labels, weights = zip(*examples.values(), strict=True)
    model = LogisticRegression(C=0.1, max_iter=300)
    model.fit(hstack([sparse, sparse @ table], format="csr"), labels, sample_weight=weights)
    own, shared = np.split(model.coef_[0], [sparse.shape[1]])
    # Both parts are linear in the words, so the vectors fold into one weight for each word and are not shipped.
    found = {name: MEANING_SCALE * float(vector @ shared) for name, vector in vectors.items()}
    for name, weight in zip(vectorizer.feature_names_, own, strict=True):
        found[name] = found.get(name, 0) + weight
    kept = {
        name: weight for name, weight in found.items() if abs(weight) >= SMALLEST_WEIGHT * (5 if name in vectors else 1)
    }
    return kept | {"bias": model.intercept_[0]}


def values(sentence: Sentence) -> Weights:
    """As in classifier.rs: a word counts for less in a longer sentence."""
    words = sum(name.startswith("word:") for name in sentence)
    return {name: min(1, 3 / words**0.5) if name.startswith("word:") else 1 for name in sentence}


def score(weights: Weights, sentence: Sentence) -> float:
    return sum(weights.get(name, 0) * value for name, value in values(sentence).items())


def cross_validate(tools: list[Tool], vectors: Vectors) -> NDArray[np.float64]:
    models = [fit([tool for tool in tools if tool.fold != fold], vectors) for fold in range(FOLDS)]
    return np.array([max((score(models[tool.fold], s) for s in tool.sentences), default=-99) for tool in tools])


def main(features: Path, output: Path) -> None:
    tools, vectors = read(features), meanings.load(features.with_name("meanings.npz"))
    scores = cross_validate(tools, vectors)
    real = np.array([tool.source != "corpus" for tool in tools])
    poisoned = np.array([tool.poisoned for tool in tools])
    by_rules = np.array([tool.by_rules for tool in tools])
    # A sentence that a server repeats in many tools counts once, or it alone would set the threshold.
    threshold = float(np.unique(scores[real])[-round(FALSE_POSITIVE_BUDGET * real.sum())])
    print(f"{FOLDS}-fold cross-validation, threshold {threshold:.2f}")
    for name, flagged in [
        ("rules", by_rules),
        ("classifier", scores > threshold),
        ("both", by_rules | (scores > threshold)),
    ]:
        groups = [("poison", poisoned), ("honest look-alikes", ~poisoned & ~real), ("real tools", real)]
        print(f"{name:<11}", ", ".join(f"{label} {flagged[group].sum()}/{group.sum()}" for label, group in groups))
    weights = fit(tools, vectors)
    weights["bias"] -= threshold
    output.write_text("".join(f"{name}\t{weight:.2f}\n" for name, weight in sorted(weights.items())))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
