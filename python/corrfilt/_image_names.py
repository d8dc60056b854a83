"""Matches the names that tables give to images, which may have more or less of their folders."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PureWindowsPath


def _parts(name: str) -> tuple[str, ...]:
    # This class splits at either kind of slash.
    return PureWindowsPath(unicodedata.normalize("NFKC", name).casefold()).parts[::-1] or ("",)


def _shared(a: tuple[str, ...], b: tuple[str, ...]) -> int:
    return next(
        (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )


def ends_alike(a: str, b: str) -> bool:
    """Whether one path is the other with more folders before it."""
    return all(x == y for x, y in zip(_parts(a), _parts(b), strict=False))


def match_names(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each name that has one, the known name of the same file that shares most of its path.

    No two names in different folders get the same known name.
    """
    by_file = defaultdict(list)
    for name in dict.fromkeys(known):
        by_file[_parts(name)[0]].append((name, _parts(name)))

    claims = defaultdict(list)
    for name in dict.fromkeys(names):
        parts = _parts(name)
        ranked = sorted(
            ((_shared(parts, other_parts), other == name), other)
            for other, other_parts in by_file[parts[0]]
        )
        if len(ranked) > 1 and ranked[-1][0] == ranked[-2][0]:
            raise ValueError(f"the image {name!r} could be {ranked[-2][1]!r} or {ranked[-1][1]!r}")
        if ranked:
            claims[ranked[-1][1]].append((ranked[-1][0][0], name))

    matches = {}
    for other, claimants in claims.items():
        most = max(shared for shared, _ in claimants)
        best = [name for shared, name in claimants if shared == most]
        if len(set(map(_parts, best))) > 1:
            raise ValueError(f"the image {other!r} could be {best[0]!r} or {best[-1]!r}")
        for _, name in claimants:
            if ends_alike(name, best[0]):
                matches[name] = other
    return matches
