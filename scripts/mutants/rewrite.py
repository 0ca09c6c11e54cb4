"""Writes every change into the source at once, each behind a switch, so that one build serves them all."""

from dataclasses import dataclass
from pathlib import Path

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

ORDERINGS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
# Code that runs while compiling can have no switch.
LEFT_ALONE = ("const_item", "static_item", "mod_item", "enum_item")


@dataclass
class Change:
    file: str
    line: int
    what: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.what}"


def text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


class Rewriter:
    def __init__(self) -> None:
        self.changes: list[Change] = []
        self.file = ""

    def source(self, file: Path) -> str:
        self.file = str(file)
        return self.rewritten(Parser(Language(tree_sitter_rust.language())).parse(file.read_bytes()).root_node)

    def number(self, node: Node, what: str) -> int:
        self.changes.append(Change(self.file, node.start_point.row + 1, what))
        return len(self.changes) - 1

    def switch(self, node: Node, what: str) -> str:
        return f"crate::switch::on({self.number(node, what)})"

    def rewritten(self, node: Node) -> str:
        if node.type in LEFT_ALONE or not node.children or "const fn " in text(node)[:24]:
            return text(node)
        if node.type == "binary_expression" and (changed := self.binary(node)):
            return changed
        if node.type == "unary_expression" and text(node.children[0]) == "!":
            return f"crate::switch::not({self.number(node, 'drop `!`')}, {self.rewritten(node.children[1])})"
        whole, pieces, done = node.text or b"", [], 0
        for child in node.children:
            piece = self.rewritten(child)
            if node.type == "function_item" and child.type == "block":
                piece = "{" + self.early_returns(node) + piece[1:]
            pieces += [whole[done : child.start_byte - node.start_byte].decode(), piece]
            done = child.end_byte - node.start_byte
        return "".join(pieces) + whole[done:].decode()

    def early_returns(self, function: Node) -> str:
        kind, name = (text(function.child_by_field_name(field)) for field in ("return_type", "name"))
        values = {"bool": ["true", "false"], "": ["()"], "Option": ["None"], "Vec": ["Vec::new()"]}
        given = values.get(kind.split("<")[0], []) if "impl " not in kind else []
        return "".join(f"if {self.switch(function, f'`{name}` gives {one}')} {{ return {one}; }}" for one in given)

    def binary(self, node: Node) -> str | None:
        sign = node.child_by_field_name("operator")
        one, other = node.child_by_field_name("left"), node.child_by_field_name("right")
        if not (sign and one and other) or text(sign) not in ("&&", "||", "==", "!=", *ORDERINGS):
            return None
        left, right, operator = self.rewritten(one), self.rewritten(other), text(sign)
        if operator in ORDERINGS:
            number = self.number(sign, f"move the edge of `{operator}`")
            return f"crate::switch::compare({number}, &({left}), &({right}), PartialOrd::{ORDERINGS[operator]})"
        on = self.switch(sign, f"swap `{operator}` before `{' '.join(text(other).split())[:50]}`")
        if operator == "&&":
            return f"(if ({left}) != {on} {{ {right} }} else {{ {on} }})"
        if operator == "||":
            return f"(if ({left}) != {on} {{ !{on} }} else {{ {right} }})"
        return f"(({left} {operator} {right}) != {on})"
