"""Reads what users' scripts rely on: verbs, flags, and the names in `fleet.envs`."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

# One parameter: its name, how it may be passed, and the source text of its default.
Parameter = dict[str, str | None]


def verbs_in(help_text: str) -> list[str]:
    return re.findall(r"^  ([a-z][a-z-]*)  +\S", help_text, re.MULTILINE)


def flags_in(help_text: str) -> dict[str, bool]:
    """For each flag that a verb's help lists, whether it takes a value."""
    flags: dict[str, bool] = {}
    for entry in re.findall(r"^  (-\S+(?: \S+)*)", help_text, re.MULTILINE):
        names = re.findall(r"(?:^|, )(--?[a-z][\w-]*)", entry)
        flags |= dict.fromkeys(names, bool(re.match(r"-[\w-]+(, -[\w-]+)* [^-]", entry)))
    return flags


def documented_names(code: Path) -> list[str]:
    """The public names of `fleet.envs` are those in the table of its documentation."""
    page = (code / "docs/own-trainer.md").read_text()
    table = page.partition("| Call | Gives |")[2].partition("\n\n")[0]
    first_column = " ".join(re.findall(r"^\|([^|]*)", table, re.MULTILINE))
    return [
        f"fleet.{name}" if name.startswith("envs.") else f"fleet.envs.{name}"
        for name in re.findall(r"`(\w+\.\w+)", first_column)
    ]


def signatures(code: Path, name: str) -> dict[str, list[Parameter]]:
    """Of a function, or of a class's constructor and public methods.

    The source is read, since most of these modules import packages that only the images have.
    """
    found = _definition(code, *name.rsplit(".", 1))
    if isinstance(found, ast.FunctionDef):
        return {name: list(_parameters(found.args))}
    return {
        f"{name}.{method.name}": list(_parameters(method.args))[1:]
        for method in found.body
        if isinstance(method, ast.FunctionDef)
        and (method.name == "__init__" or not method.name.startswith("_"))
    }


def _definition(code: Path, module: str, name: str) -> ast.FunctionDef | ast.ClassDef:
    path = code.joinpath(*module.split("."))
    source = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    for node in ast.parse(source.read_text()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            return node
        if isinstance(node, ast.ImportFrom) and node.module:
            for imported in node.names:
                if (imported.asname or imported.name) == name:
                    return _definition(code, node.module, imported.name)
    raise LookupError(f"{module} has no {name}.")


def _parameters(arguments: ast.arguments) -> Iterator[Parameter]:
    def described(argument: ast.arg, kind: str, default: ast.expr | None = None) -> Parameter:
        text = ast.unparse(default) if default else None
        return {"name": argument.arg, "kind": kind, "default": text}

    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    for argument, default in zip(positional, defaults, strict=True):
        kind = "positional only" if argument in arguments.posonlyargs else "positional"
        yield described(argument, kind, default)
    for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield described(argument, "keyword", default)
    for rest, kind in ((arguments.vararg, "*"), (arguments.kwarg, "**")):
        if rest:
            yield {"name": kind, "kind": kind, "default": None}
