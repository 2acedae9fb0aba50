"""Rebuild every published figure, or those of the benchmarks whose names hold a given word."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def scripts():
    for path in sorted((ROOT / "benchmarks").rglob("[!_]*.py")):
        if '__name__ == "__main__"' in path.read_text(encoding="utf-8"):
            yield ".".join(path.relative_to(ROOT).with_suffix("").parts)


def main(words):
    """Each has a process of its own, so that none warms or slows another."""
    chosen = [name for name in scripts() if not words or any(word in name for word in words)]
    if not chosen:
        sys.exit(f"No benchmark has such a name. They are: {', '.join(scripts())}")
    failed = []
    for name in chosen:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", name], cwd=ROOT, check=False).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"These failed, and their figures are as they were: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
