"""Rebuild what the search has learned."""

from pathlib import Path
from typing import Annotated

import typer

from backsolve.imaging.search.lore import SHIPPED
from backsolve.imaging.search.teaching.course import teach
from backsolve.running.pool import Placement

TERMS = [120, 150, 150]


def main(
    term: Annotated[list[int], typer.Option(min=3, help="Earths in a term. Repeat it.")] = TERMS,
    workers: Annotated[int, typer.Option(min=1)] = 1,
    out: Path = SHIPPED,
) -> None:
    """Teach the search on random earths, and write what it learned."""
    teach(term, Placement(workers=workers)).write(out)


if __name__ == "__main__":
    typer.run(main)
