"""Put measured tables into the manual, so that no figure is copied by hand."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

PAGES = Path(__file__).parents[1] / "docs" / "benchmarks"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)


def publish(name: str, text: str) -> None:
    """Print `text`, and put it between ``<!-- name -->`` and ``<!-- end -->`` in its page."""
    print(f"\n{name}\n{text}", flush=True)
    slot = re.compile(rf"(<!-- {re.escape(name)} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in PAGES.glob("*.md"):
        old = page.read_text(encoding="utf-8")
        if slot.search(old):
            page.write_text(slot.sub(lambda m: f"{m[1]}{text}\n{m[2]}", old), encoding="utf-8")
