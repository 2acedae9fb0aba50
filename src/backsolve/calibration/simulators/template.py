"""Text with ``{{name}}`` or ``{{name:format}}`` where values go. Nothing in it is evaluated."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from backsolve.calibration.simulators.base import BadOutput, RunFailed

PLACEHOLDER = re.compile(r"\{\{\s*([^\W\d][^{}:,\n\r]*?)\s*(?::([^{}\n]*?)\s*)?\}\}")


def fill(template: str, values: Mapping[str, Any]) -> str:
    """Numbers keep every digit unless a format says otherwise. An array is one value a line."""

    def written(match: re.Match[str]) -> str:
        name, style = match.groups("")
        if name not in values:
            raise BadOutput(f"{match[0]} names no parameter and no column of the cases")
        value = values[name]
        items = value.tolist() if isinstance(value, np.ndarray) else [value]
        if any(item is None or item != item for item in items):
            raise RunFailed(f"{match[0]} has no value for this case")
        try:
            return "\n".join(format(_whole_if_asked(item, style), style) for item in items)
        except (TypeError, ValueError) as error:
            raise BadOutput(f"{match[0]} cannot be filled with {value!r:.40}: {error}") from None

    return PLACEHOLDER.sub(written, template)


def _whole_if_asked(item: Any, style: str) -> Any:
    """A count must read as an integer, even from a column that blanks made a float one."""
    if isinstance(item, float) and style.endswith("d"):
        return round(item)
    return item
