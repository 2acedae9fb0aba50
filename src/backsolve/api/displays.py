"""Notebook displays, attached from here because results may not import the reports."""

from importlib import import_module


def show_in_notebooks(kind: type) -> None:
    """Display `kind` by the function of its name in `reporting.notebook`, loaded on first use."""

    def as_html(result: object) -> str:
        display = getattr(import_module("backsolve.reporting.notebook"), kind.__name__.lower())
        return display(result)

    kind._repr_html_ = as_html  # type: ignore[attr-defined]
