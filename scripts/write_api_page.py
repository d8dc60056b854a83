"""Writes docs/api.md from the signatures and docstrings of the public Python names."""

import ast
import dataclasses
import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise, starmap
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, TypeAliasType, get_args, get_origin

import corrfilt as cf

PAGE = Path(__file__).resolve().parent.parent / "docs/api.md"
WIDTH = 100
MODULES = (cf, cf.filters, cf.fields, cf.pulse, cf.linalg, cf.plot)
# Each estimator's methods are those of a private base, which annotations name in its place.
PUBLIC_CLASSES = {kind.__base__.__name__: kind.__name__ for kind in (cf.Eigenfaces, cf.QCF)}
INTRODUCTION = """\
# Python API

<!-- Written by `make docs` from the docstrings. Edit those, not this page. -->

Every public name, as `import corrfilt as cf` gives it. [Conventions](conventions.md) says what all
of them assume about images, boxes and errors. The signatures use these types:

| Type | Meaning |
|---|---|
| `Array`, `Floats` | A NumPy array of any type, and one of float64 |
| `Images` | A sequence of images, or an array with the image index first |
| `FilePath` | A string or a `pathlib.Path` |
| `Name` | A label: a string or an integer |
| `Shape` | `(rows, columns)` |

Other type names are unions, which the parameter's description spells out.
The models other than `Detector` also have scikit-learn's methods, such as `score` and `get_params`.
"""


def is_ours(item: Any) -> bool:
    return item.__module__.startswith("corrfilt.")


def syntax_of(item: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(item))).body[0]


def annotation(node: ast.expr, scope: dict[str, Any]) -> str:
    text = ast.unparse(node)
    alias = scope.get(text)
    if isinstance(alias, TypeAliasType) and get_origin(alias.__value__) is Literal:
        text = f"Literal{list(get_args(alias.__value__))}"
    return PUBLIC_CLASSES.get(text, text).replace("'", '"')


def signature(name: str, function: Callable[..., Any]) -> str:
    """With the types as the source spells them, and the defaults' values."""
    syntax, scope = syntax_of(function), function.__globals__
    types = {
        node.arg: annotation(node.annotation, scope)
        for node in ast.walk(syntax.args)
        if isinstance(node, ast.arg) and node.annotation
    }
    parts: list[str] = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name not in types:
            continue
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        stars = "**" if parameter.kind is parameter.VAR_KEYWORD else ""
        default = "" if parameter.default is parameter.empty else f" = {literal(parameter.default)}"
        parts.append(f"{stars}{parameter.name}: {types[parameter.name]}{default}")
    result = "" if function.__name__ == "__init__" else f" -> {annotation(syntax.returns, scope)}"
    line = f"{name}({', '.join(parts)}){result}"
    if len(line) > WIDTH:
        unbreakable = ", ".join(part.replace(" ", "\0") for part in parts)
        lines = textwrap.indent(textwrap.fill(unbreakable, WIDTH - 4), "    ").replace("\0", " ")
        line = f"{name}(\n{lines}\n){result}"
    return f"```text\n{line}\n```"


def literal(value: object) -> str:
    return repr(value).replace("'", '"')


def prose(text: str) -> str:
    """Escapes what Markdown would take for markup, outside code."""
    pieces = text.split("`")
    pieces[::2] = [re.sub(r"([*<]|(?<=\|)_)", r"\\\1", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def entry(name: str, text: str) -> str:
    words = re.sub(r"^(\([^()]*\)): ", r"\1, ", " ".join(text.split()))  # A shape, then its use.
    line = f"- `{name}`: {prose(words)}" if text else f"- `{name}`"
    return textwrap.fill(line, WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def described(item: Any) -> Iterator[str]:
    """The paragraphs of a docstring. Indented lines of `name: text` become a list."""
    if not item.__doc__:
        sys.exit(f"{item.__module__}.{item.__qualname__} is public but has no docstring")
    for paragraph in inspect.cleandoc(item.__doc__).split("\n\n"):
        title, _, body = paragraph.partition("\n")
        if title.startswith(">>>"):
            continue
        if title in ("Returns:", "Yields:"):
            yield textwrap.fill(prose(f"{title[:-1]}: {' '.join(body.split())}"), WIDTH)
        elif title in ("Args:", "Attributes:", "Raises:"):
            yield "Parameters:" if title == "Args:" else title
            yield listed(body)
        else:
            yield listed(paragraph) if title.startswith(" ") else prose(paragraph)


def listed(lines: str) -> str:
    items = re.split(r"\n(?=\S)", textwrap.dedent(lines))
    return "\n".join(entry(*item.split(": ", 1)) for item in items)


def own_bases(kind: type) -> list[type]:
    return [base for base in reversed(kind.__mro__) if is_ours(base)]


def with_type_arguments(text: str, kind: type) -> str:
    """A method from a generic base returns the type that this class has given that base."""
    for base in own_bases(kind):
        for generic in vars(base).get("__orig_bases__", ()):
            variables = getattr(get_origin(generic), "__parameters__", ())
            for variable, argument in zip(variables, get_args(generic), strict=False):
                text = text.replace(f"-> {variable.__name__}\n", f"-> {argument.__name__}\n")
    return text


def record_fields(kind: type) -> dict[str, str]:
    """The text under each field of a dataclass or a named tuple."""
    is_dataclass = dataclasses.is_dataclass(kind)
    names = [f.name for f in dataclasses.fields(kind)] if is_dataclass else kind._fields
    texts = {name: "" for name in names if not name.startswith("_")}
    for base in own_bases(kind):
        for node, following in pairwise(syntax_of(base).body):
            is_noted = isinstance(node, ast.AnnAssign) and isinstance(following, ast.Expr)
            if is_noted and node.target.id in texts:
                texts[node.target.id] = following.value.value
    return texts


def class_section(path: str, kind: type) -> Iterator[str]:
    members = {name: item for base in own_bases(kind) for name, item in vars(base).items()}
    is_record = dataclasses.is_dataclass(kind) or issubclass(kind, tuple)
    if not is_record and "__init__" in members:
        call = signature(f"cf.{path}", members["__init__"])
        if "_core." not in call:  # Otherwise only the package can make one.
            yield call
    yield from described(kind)
    attributes = []
    for name, text in (record_fields(kind) if is_record else {}).items():
        default = inspect.signature(kind).parameters[name].default
        has_default = default is not inspect.Parameter.empty
        attributes.append(entry(f"{name} = {literal(default)}" if has_default else name, text))
    public = {name: item for name, item in members.items() if not name.startswith("_")}
    for name, item in public.items():
        if isinstance(item, property | cached_property):
            attributes.append(entry(name, item.__doc__ or ""))
    if attributes:
        title = "Attributes:" if is_record else "Properties:"
        takes_keywords = is_record and inspect.getfullargspec(kind).kwonlyargs
        yield ("Keyword arguments, which are also its attributes:" if takes_keywords else title)
        yield "\n".join(attributes)
    for name in sorted(public, key=lambda name: (not name.startswith("fit"), name)):
        if inspect.isfunction(method := getattr(public[name], "__func__", public[name])):
            yield f"#### `{kind.__name__}.{name}`"
            yield with_type_arguments(signature(name, method), kind)
            yield from described(method)


def public_items(module: ModuleType) -> dict[str, Any]:
    """By their names below `cf`."""
    prefix = "" if module is cf else module.__name__.removeprefix("corrfilt.") + "."
    items = {prefix + name: getattr(module, name) for name in sorted(module.__all__)}
    return {path: item for path, item in items.items() if callable(item)}


def heading(path: str, item: Any) -> str:
    return f"class `{path}`" if inspect.isclass(item) else f"`{path}`"


def link(path: str, item: Any) -> str:
    anchor = re.sub("[.`]", "", heading(path, item)).replace(" ", "-").lower()
    return f"[`{path.split('.')[-1]}`](#{anchor})"


def paragraphs() -> Iterator[str]:
    yield INTRODUCTION.rstrip()
    rows = [
        f"| `{module.__name__}` | {', '.join(starmap(link, public_items(module).items()))} |"
        for module in MODULES
    ]
    yield "\n".join(["| Module | Names |", "|---|---|", *rows])
    for module in MODULES:
        yield f"## `{module.__name__}`"
        yield from described(module)
        if module is cf:
            yield "`cf.__version__` is the version, as a string."
        for path, item in public_items(module).items():
            yield f"### {heading(path, item)}"
            if inspect.isclass(item):
                yield from class_section(path, item)
            else:
                yield signature(f"cf.{path}", item)
                yield from described(item)
    yield "## `corrfilt.reference`"
    yield from described(cf.reference)
    names = ", ".join(f"`{name}`" for name in cf.reference.__all__)
    yield textwrap.fill(f"It holds {names}.", WIDTH)


def page() -> str:
    return "\n\n".join(paragraphs()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
