"""Matches the names that tables give to images, which may have more or less of their folders."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable


def _parts(name: str) -> tuple[str, ...]:
    """Last first, split at either kind of slash. The root of an absolute path is an empty one."""
    first, *rest = unicodedata.normalize("NFKC", name).casefold().replace("\\", "/").split("/")
    inner = [part for part in reversed(rest) if part not in ("", ".")]
    return (*inner, first) if first != "." or not inner else tuple(inner)


def ends_alike(a: str, b: str) -> bool:
    """Whether one path is the other with more folders before it."""
    return all(x == y for x, y in zip(_parts(a), _parts(b), strict=False))


def match_names(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each name that has one, the known name of the same file that shares most of its path.

    No two names in different folders get the same known name.
    """
    by_ending, others = defaultdict(list), dict.fromkeys(known)
    for other in others:
        parts = _parts(other)
        for length in range(1, len(parts) + 1):
            by_ending[parts[:length]].append(other)

    claims = defaultdict(list)
    for name in dict.fromkeys(names):
        parts = _parts(name)
        if shared := next((n for n in range(len(parts), 0, -1) if parts[:n] in by_ending), 0):
            alike = [name] if name in others else by_ending[parts[:shared]]
            if len(alike) > 1:
                first, second = sorted(alike)[-2:]
                raise ValueError(f"the image {name!r} could be {first!r} or {second!r}")
            claims[alike[0]].append((shared, name))

    matches = {}
    for other, claimants in claims.items():
        most = max(shared for shared, _ in claimants)
        best = [name for shared, name in claimants if shared == most]
        if len(best) > 1 and len(set(map(_parts, best))) > 1:
            raise ValueError(f"the image {other!r} could be {best[0]!r} or {best[-1]!r}")
        for _, name in claimants:
            if name == best[0] or ends_alike(name, best[0]):
                matches[name] = other
    return matches
