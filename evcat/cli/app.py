"""The application, and what its commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evcat._version import __version__
from evcat.errors import InputError

if TYPE_CHECKING:
    from evcat.catalog import Catalog
    from evcat.store.connection import Connection

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

CatalogPath = Annotated[Path, typer.Argument(metavar="CATALOG", help="The catalog's folder.")]
Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, or quoted patterns.")]
Command = Callable[..., None]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"evcat {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Turn gridded forecasts into a database of events and tracks, and verify them in SQL.

    Start with: evcat demo
    """


def option(name: str, kind: Any, help: str, *flags: str, **settings: Any) -> inspect.Parameter:
    """An option for `command`. Left out, it is not passed on, so the API's default applies."""
    flags = flags or ("--" + name.replace("_", "-"),)
    annotation = Annotated[kind | None, typer.Option(*flags, help=help, **settings)]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def pairs(texts: list[str] | None) -> list[tuple[str, str]] | None:
    """A callback for repeated NAME=VALUE options, which reach the API as a dict."""
    for text in texts or ():
        if "=" not in text:
            raise InputError(f"{text!r} is not of the form NAME=VALUE.")
    return [text.partition("=")[::2] for text in texts] if texts else None


def command(
    *groups: list[inspect.Parameter], name: str | None = None
) -> Callable[[Command], Command]:
    """Register a command. The options of `groups` that were given reach it as `**options`."""

    def register(function: Command) -> Command:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        shared = {
            p.name: p for group in groups for p in group if p.name not in {o.name for o in own}
        }

        def run(**given: Any) -> None:
            for key in shared:
                if given[key] is None or given[key] == []:
                    del given[key]
                elif isinstance(given[key], list) and isinstance(given[key][0], tuple):
                    given[key] = dict(given[key])
            function(**given)

        run.__signature__ = signature.replace(parameters=[*own, *shared.values()])  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in [*own, *shared.values()]}
        app.command(name or function.__name__, help=inspect.getdoc(function))(run)
        return function

    return register


def open_catalog(path: Path, *, create: bool = False) -> "Catalog":
    from evcat.catalog import Catalog

    catalog = Catalog(path)
    if not (create or catalog._folder.exists()):
        raise InputError(
            f"{path} is not an evcat catalog: nothing is stored there. Check the path, or make "
            "one with evcat detect, or with evcat verify --catalog."
        )
    return catalog


def connect(path: Path) -> "Connection":
    """For commands that print rows without waiting for pandas."""
    return open_catalog(path)._connect()
