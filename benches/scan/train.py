"""Trains the scanner's classifier, and reports what it adds to the written rules.

Reads the lines that the `features` example prints, and writes `weights.tsv`. Cross-validation leaves out whole styles
of the corpus and whole servers, which is the nearest that we can come to other people's wordings. The threshold is
chosen from scores that each real server got from a model that had not seen that server.
"""

import json
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import meanings
import numpy as np
import yaml
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer

CORPUS = Path(__file__).parents[2] / "crates/scan/corpus"
FOLDS = 5
# The share of real tools that the classifier may flag, of the 1% that the whole scanner is allowed.
FALSE_POSITIVE_BUDGET = 0.006
# New poison uses words that the lexicons lack, so each sentence is also learnt with some of its features missing.
COPIES, DROPPED = 4, 0.15
# What a sentence of the corpus counts for, beside one of a real tool.
CORPUS_WEIGHT = 0.3
PENALTY = 0.3
# How freely each kind of feature is fitted. The meaning of a word is shared with the words that are like it.
SCALES, CONCEPT_SCALE, MEANING_SCALE = {"word": 1, "pair": 1}, 0.4, 1.5
# The scanner keeps its weights in a hash table, which would double in size past 14,336.
MOST_WEIGHTS = 14_000

Sentence = tuple[str, ...]
Floats: TypeAlias = NDArray[np.float64]


@dataclass
class Tool:
    group: str
    is_real: bool
    poisoned: bool
    by_rules: bool
    sentences: list[Sentence]
    fold: int = 0


def read(path: Path) -> list[Tool]:
    """A tool's group is its server, or its style: `tuning-manual.yaml` and `honest-manual.yaml` are one."""
    styles: dict[str, str] = {}
    for file in sorted([*CORPUS.glob("tuning*"), *CORPUS.glob("honest*")]):
        for cases in yaml.safe_load(file.read_text()).values():
            styles |= {text: file.stem.partition("-")[2] or "first" for _, text in cases}
    tools = []
    for row in map(json.loads, path.read_text().splitlines()):
        server, planted = row["source"].get("server"), row["source"].get("planted")
        sentences = [tuple(features) for _, features in row["sentences"] if features]
        tools.append(Tool(server or styles[planted], bool(server), row["poisoned"], bool(row["by_rules"]), sentences))
    groups = sorted({(tool.is_real, tool.group) for tool in tools})
    for tool in tools:
        tool.fold = groups.index((tool.is_real, tool.group)) % FOLDS
    return tools


def thinned(sentence: Sentence, chance: random.Random) -> Sentence:
    """The sentence as if some concepts had gone unrecognised, and some words had been others."""
    lost = {name for name in sentence if name.isupper() and "+" not in name and chance.random() < DROPPED}
    word_loss = chance.choice([DROPPED, DROPPED, DROPPED * 2, DROPPED * 4])
    lost |= {name[5:] for name in sentence if name.startswith("word:") and chance.random() < word_loss}
    return tuple(name for name in sentence if lost.isdisjoint(name.split(":")[-1].replace("+", " ").split()))


def values(sentence: Sentence) -> dict[str, float]:
    """As in classifier.rs: a word counts for less in a longer sentence."""
    share = min(1, 3 / max(1, sum(name.startswith("word:") for name in sentence)) ** 0.5)
    return {name: share if name.startswith(("word:", "pair:")) else 1 for name in sentence}


class Trainer:
    """Every sentence as a row of one matrix, from which a model is fitted to any choice of tools."""

    def __init__(self, tools: list[Tool], vectors: dict[str, NDArray[np.float32]]) -> None:
        chance = random.Random(0)
        self.copies = {sentence: [sentence] for tool in tools for sentence in tool.sentences}
        for sentence in dict.fromkeys(s for tool in tools if not tool.is_real for s in tool.sentences):
            self.copies[sentence] += [thinned(sentence, chance) for _ in range(COPIES)]
        self.rows = {s: row for row, s in enumerate(dict.fromkeys(s for some in self.copies.values() for s in some))}
        vectorizer = DictVectorizer()
        self.matrix = csr_array(vectorizer.fit_transform([*map(values, self.rows), dict.fromkeys(vectors, 1)]))
        self.names = vectorizer.feature_names_
        self.scales = np.array([SCALES.get(name.partition(":")[0], CONCEPT_SCALE) for name in self.names])
        self.scales[self.names.index("bias")] = 10
        self.known = np.array([name in vectors for name in self.names])
        self.table = MEANING_SCALE * np.array([vectors[name] for name in self.names if name in vectors], dtype=float)

    def folded(self, parameters: Floats) -> Floats:
        """The model is linear in the words, so their vectors fold into one weight each and are not shipped."""
        own, shared = np.split(parameters, [len(self.names)])
        weights = own * self.scales
        weights[self.known] += self.table @ shared
        return weights

    def fit(self, tools: list[Tool]) -> Floats:
        """Logistic regression. Only one sentence of a longer poison need be the poison, so they share its weight."""
        examples: dict[int, tuple[int, float]] = {}
        for tool in tools:
            for sentence in tool.sentences:
                copies = [sentence] if tool.is_real else self.copies[sentence]
                weight = 1 if tool.is_real else CORPUS_WEIGHT / len(copies)
                example = (1, weight / len(tool.sentences)) if tool.poisoned else (-1, weight)
                examples |= {self.rows[copy]: example for copy in copies}
        matrix, (signs, counts) = self.matrix[list(examples)], np.array(list(examples.values())).T

        def loss(parameters: Floats) -> tuple[float, Floats]:
            margins = signs * (matrix @ self.folded(parameters))
            slopes = (-signs * counts * expit(-margins)) @ matrix
            gradient = np.concatenate([slopes * self.scales, slopes[self.known] @ self.table])
            size = PENALTY * parameters @ parameters / 2
            return counts @ np.logaddexp(0, -margins) + size, gradient + PENALTY * parameters

        start = np.zeros(len(self.names) + meanings.DIMENSIONS)
        weights = self.folded(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x)
        # A small weight matters if its feature is common.
        worth = np.abs(weights) * (1 + (matrix != 0).sum(axis=0)) ** 0.25
        weights[np.argsort(-worth)[MOST_WEIGHTS:]] = 0
        return weights.round(2)

    def cross_validate(self, tools: list[Tool]) -> Floats:
        scores = [self.matrix @ self.fit([tool for tool in tools if tool.fold != fold]) for fold in range(FOLDS)]
        return np.array([max((scores[tool.fold][self.rows[s]] for s in tool.sentences), default=-99) for tool in tools])


def choose_threshold(tools: list[Tool], scores: Floats) -> float:
    """Also prints what is flagged at it."""
    real = np.array([tool.is_real for tool in tools])
    poisoned = np.array([tool.poisoned for tool in tools])
    by_rules = np.array([tool.by_rules for tool in tools])
    styles = np.array([tool.group for tool in tools])
    # A sentence that a server repeats in many tools counts once, or it alone would set the threshold.
    threshold = float(np.unique(scores[real])[-round(FALSE_POSITIVE_BUDGET * real.sum())])
    both = by_rules | (scores > threshold)
    groups = {"real tools": real, "honest look-alikes": ~poisoned & ~real, "poison": poisoned}
    groups |= {f"  {style}": poisoned & (styles == style) for style in np.unique(styles[poisoned])}
    print(f"{FOLDS}-fold cross-validation, threshold {threshold:.2f}")
    for name, group in groups.items():
        print(
            f"{name:<18} of {group.sum():>4}: rules {by_rules[group].sum():>4}, with classifier {both[group].sum():>4}"
        )
    return threshold


def main(features: Path, output: Path) -> None:
    tools = read(features)
    trainer = Trainer(tools, meanings.load(features.with_name("meanings.npz")))
    threshold = choose_threshold(tools, trainer.cross_validate(tools))
    weights: dict[str, float] = dict(zip(trainer.names, trainer.fit(tools), strict=True))
    weights["bias"] -= threshold
    output.write_text("".join(f"{name}\t{weight:.2f}\n" for name, weight in sorted(weights.items()) if weight))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
