"""Fails if a page of the manual links to a file or a heading that does not exist, or if nothing links to it."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1]).resolve()
pages = [root / "README.md", *root.glob("docs/**/*.md")]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


problems, linked = [], {pages[0]}
for page in pages:
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = (page.parent / name).resolve() if name else page
        linked.add(target)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            problems.append(f"{page}: no {name}#{anchor}")
problems += [f"nothing links to {page}" for page in pages if page not in linked]
sys.exit("\n".join(problems) or None)
