"""Checks that each relative link in the project's Markdown leads somewhere, and that each named test exists."""

import re
import subprocess
import sys
from pathlib import Path


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return not target.exists() or (anchor != "" and target.suffix == ".md" and anchor not in anchors(target))


def missing_tests(page: Path) -> list[str]:
    defined = subprocess.run(["git", "grep", "-hoE", r"(fn|def) \w+"], check=True, capture_output=True, text=True)
    named = re.findall(r"[`:]([a-z0-9]+(?:_[a-z0-9]+){2,})`", page.read_text())
    return sorted(set(named) - set(defined.stdout.split()))


def main() -> None:
    listed = subprocess.run(["git", "ls-files", "*.md"], check=True, capture_output=True, text=True).stdout
    pages = [Path(name) for name in listed.splitlines()]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^):\s]+)\)", prose(page))]
    faults = [f"{page}: {link} leads nowhere" for page, link in links if is_broken(page, link)]
    index = Path("docs/README.md")
    indexed = {link for page, link in links if page == index} | {index.name}
    unlisted = [page for page in index.parent.rglob("*.md") if page.relative_to(index.parent).as_posix() not in indexed]
    faults += [f"{page} is not in {index}" for page in unlisted]
    faults += [f"there is no test {name}" for name in missing_tests(Path("docs/testing.md"))]
    print("\n".join([*faults, f"{len(links)} links in {len(pages)} pages, {len(faults)} faults"]))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
