"""Packages that only some jobs need."""

from importlib import import_module
from typing import Any


def import_extra(module: str, extra: str, job: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{job} needs the {extra} extra: pip install 'corrfilt[{extra}]' ({error})"
        ) from error
