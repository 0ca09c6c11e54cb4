"""Checks that each relative link in the project's Markdown leads to a file, and to a heading of that file."""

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


def main() -> None:
    listed = subprocess.run(["git", "ls-files", "*.md"], check=True, capture_output=True, text=True).stdout
    pages = [Path(name) for name in listed.splitlines()]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^):\s]+)\)", prose(page))]
    faults = [f"{page}: {link} leads nowhere" for page, link in links if is_broken(page, link)]
    index = Path("docs/README.md")
    indexed = {link for page, link in links if page == index} | {index.name}
    faults += [f"{page} is not in {index}" for page in index.parent.glob("*.md") if page.name not in indexed]
    print("\n".join([*faults, f"{len(links)} links in {len(pages)} pages, {len(faults)} faults"]))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
