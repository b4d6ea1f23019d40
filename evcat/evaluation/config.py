"""The options of `evaluate`, from a YAML or JSON file."""

import os
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from evcat.errors import InputError
from evcat.evaluation.documents import read_mapping
from evcat.evaluation.spec import option_name, parse_value

_PATHS = {
    *("forecast", "observed", "regions", "manifest", "climatology", "plugins", "catalog"),
    *("output", "grid_like", "third"),
}
_FLAGS = {"common_times", "samples", "deaccumulate", "differentiable"}
_NUMBERS = {"threshold", "workers", "no_data"}
_MANY = {
    *("forecast", "observed", "scorers", "preset", "lens", "unit", "stage", "by", "bands"),
    *("seasons", "plugins", "require", "threshold", "climatology", "no_data", "time_range"),
}
_MAPPINGS = {"scorers", "options", "seasons", "regions", "manifest", "sel", "axis"}
_OTHER_NAMES = {"scorer": "scorers", "slices": "by", "gates": "require", "plugin": "plugins"}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_config(path: str | os.PathLike[str], known: Collection[str]) -> dict[str, Any]:
    """Keyword arguments of `evaluate`. Paths are taken from the file's own folder."""
    options: dict[str, Any] = {}
    for written, value in read_mapping(path).items():
        name = option_name(written).replace(" ", "_")
        name = _OTHER_NAMES.get(name, name)
        try:
            if name not in known:
                near = get_close_matches(name, known, 1)
                hint = f"Did you mean {near[0]}?" if near else "See evcat evaluate --help."
                raise InputError(f"is no option. {hint}")
            if name in options:
                raise InputError("is given twice. Keep one.")
            if not _is_empty(value):
                options[name] = _read(name.removeprefix("obs_"), value, Path(path).parent)
        except InputError as error:
            raise InputError(f"{path}: {written!r:.80} {error}") from None
    return options


def _is_empty(value: Any) -> bool:
    return isinstance(value, str) and value.strip().lower() in ("", "~", "null")


def _read(name: str, value: Any, folder: Path) -> Any:
    if name == "scorers":
        items = (
            [{k: v} for k, v in value.items()]
            if isinstance(value, dict) and "name" not in value
            else value
        )
        return [_scorer(item) for item in (items if isinstance(items, list) else [items])]
    if isinstance(value, dict):
        if name not in _MAPPINGS:
            raise InputError("takes no mapping. Give its value alone.")
        return _options(value) if name == "options" else value
    if name in ("options", "sel", "axis"):
        raise InputError("takes lines of the form name: value.")
    if isinstance(value, list):
        if name not in _MANY or not all(isinstance(item, str) for item in value):
            raise InputError(f"takes {'a list of plain values' if name in _MANY else 'one value'}.")
        return [_read(name, item, folder) for item in value]
    if name in _FLAGS:
        if value.lower() not in _BOOLEANS:
            raise InputError(f"cannot be {value!r:.80}. Use true or false.")
        return _BOOLEANS[value.lower()]
    is_file = name in _PATHS or (name == "weights" and value.lower() not in ("area", "none"))
    if (is_file and "://" not in value) or (name == "inverse_transform" and ".py:" in value):
        return os.path.join(folder, os.path.expanduser(value))
    return _value(value) if name in _NUMBERS else value


def _scorer(item: Any) -> Any:
    """Text as for `-s`, or `{fss: {window: 9}}`, or `{name: fss, window: 9}`."""
    if isinstance(item, str):
        return item
    if isinstance(item, dict) and len(item) == 1 and "name" not in item:
        ((name, options),) = item.items()
        if isinstance(options, str):
            return name if _is_empty(options) else f"{name}:{options}"
        if isinstance(options, dict):
            return {**_options(options), "name": name}
    elif isinstance(item, dict) and isinstance(item.get("name"), str):
        own = {k: v for k, v in item.items() if k not in ("name", "options")}
        if isinstance(nested := item.get("options") or {}, dict):
            return {**_options({**nested, **own}), "name": item["name"]}
    raise InputError(
        f"cannot hold {item!r:.80}. Write each as - rmse, or - fss: {{threshold: 10, window: 9}}."
    )


def _options(given: dict[str, Any]) -> dict[str, Any]:
    return {option_name(name): _value(v) for name, v in given.items() if not _is_empty(v)}


def _value(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _value(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_value(item) for item in value]
    try:
        return parse_value(value)
    except InputError:
        raise InputError(f"has a value that cannot be read: {value!r:.80}. Correct it.") from None
