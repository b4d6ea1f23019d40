"""Open files and xarray objects as datasets whose values are still packed."""

import glob
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import xarray as xr

from evcat.errors import InputError

Source: TypeAlias = str | os.PathLike[str] | xr.Dataset | xr.DataArray
Sources: TypeAlias = Source | Sequence[Source]


@dataclass(frozen=True)
class Opened:
    """A dataset, with its absolute path or URL (None for an object in memory)."""

    dataset: xr.Dataset
    uri: str | None

    def __str__(self) -> str:
        return self.uri or "The xarray object"


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Report whatever a file library raises as bad input."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = str(error).strip().splitlines()[0] if str(error).strip() else repr(error)
        raise InputError(
            f"{name} cannot be read ({reason}). It may be truncated or damaged, or not a gridded "
            "file. Copy or download it again."
        ) from error


def expand(sources: Sources) -> list[Source]:
    """One entry per file or object, with patterns expanded and repeated paths dropped."""
    if isinstance(sources, str | os.PathLike | xr.Dataset | xr.DataArray):
        sources = [sources]
    if not isinstance(sources, Sequence) or not sources:
        raise InputError(f"Give paths or xarray objects, not {type(sources).__name__}.")
    found: dict[object, Source] = {}
    for source in sources:
        if isinstance(source, xr.Dataset | xr.DataArray):
            found[len(found)] = source
        elif not isinstance(source, str | os.PathLike):
            raise InputError(f"Give paths or xarray objects, not {type(source).__name__}.")
        elif "://" in str(source):
            found[source] = source
        else:
            text = os.path.expanduser(source)
            paths = [text] if os.path.exists(text) else sorted(glob.glob(text, recursive=True))
            if not paths:
                raise InputError(f"No such file: {source}. Check the path.")
            found.update({path: path for path in map(os.path.abspath, paths)})
    return list(found.values())


def open_source(source: Source) -> Opened:
    """Open one entry of `expand`, lazily. Times are not decoded."""
    if isinstance(source, xr.DataArray):
        source = source.to_dataset(name="value" if source.name is None else source.name)
    if isinstance(source, xr.Dataset):
        return Opened(source, None)
    uri = str(source)
    is_zarr = os.path.isdir(uri) or uri.rstrip("/").endswith(".zarr")
    with reading(uri), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        dataset = xr.open_dataset(
            uri,
            engine="zarr" if is_zarr else "netcdf4",
            cache=False,
            mask_and_scale=False,
            decode_times=False,
            decode_timedelta=False,
            create_default_indexes=False,
        )
        if Path(uri).is_file():
            _refuse_truncated_classic(uri)
    return Opened(dataset, uri)


def _refuse_truncated_classic(path: str) -> None:
    """The NetCDF library reads the missing end of a classic file as zeros; SciPy's raises."""
    with open(path, "rb") as file:
        if file.read(4) not in (b"CDF\x01", b"CDF\x02"):
            return
    from scipy.io import netcdf_file

    netcdf_file(path, mmap=True).close()
