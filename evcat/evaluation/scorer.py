"""A score with its options, its tags and the slices it runs over."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

from evcat.errors import InputError, check_choice
from evcat.evaluation.entry import Better, Entry, plain, show_pairs
from evcat.evaluation.spec import split_names
from evcat.scores.protocol import REQUIRED

UNITS = ("field", "statistic", "event", "trajectory")
STAGES = ("training", "validation", "final")
MOST_VARIANTS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    """Made by `evcat.scorer`. Its tags are `unit`, `lens`, `stages`, `better` and `differentiable`.

    `given` holds the options that were set, and `keys` the slices of its own.
    """

    _score: Any  # What `evcat.scores.protocol.Score` is, or a class with the same methods.
    given: Mapping[str, Any] = field(default_factory=dict)
    keys: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return str(self._score.name)

    @property
    def unit(self) -> str:
        return str(self._score.unit)

    @property
    def lens(self) -> str:
        return str(self._score.lens)

    @property
    def stages(self) -> tuple[str, ...]:
        return tuple(self._score.stages)

    @property
    def better(self) -> Better:
        return self._score.better  # type: ignore[no-any-return]

    @property
    def differentiable(self) -> bool:
        return bool(self._score.differentiable)

    @cached_property
    def options(self) -> dict[str, Any]:
        """Every option, checked, with the defaults filled in."""
        given = dict(self.given)
        members = given.pop("members", "each")
        check_choice(f"{self.name}'s members", members, ["each", "mean"])
        options: dict[str, Any] = self._score.resolve(given)
        if members == "mean" and "members" not in self._score.inputs(options):
            options["members"] = members
        return options

    def by(self, *keys: str) -> "Scorer":
        """The same scorer, on each slice of these keys, as in `.by("season", "region")`."""
        return replace(self, keys=tuple(split_names([*self.keys, *keys])))

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Call the function that the scorer was made of."""
        if not hasattr(self._score, "function"):
            raise InputError(f"Run {self.name} with evcat.evaluate, or call evcat.scores.")
        given = {name: value for name, value in self.given.items() if name != "members"}
        return self._score.function(*arguments, **{**given, **options})

    def __repr__(self) -> str:
        label = ":".join(filter(None, [self.name, show_pairs(plain(self.given))]))
        return f"<Scorer {label}{' by ' * bool(self.keys)}{', '.join(self.keys)}>"


def configured(scorer: Scorer, options: Mapping[str, Any]) -> Scorer:
    """With more options. `by` among them adds slices."""
    given = {**scorer.given, **options}
    keys = split_names(given.pop("by", None))
    return replace(scorer, given=given).by(*keys)


def needs(scorer: Scorer) -> tuple[str, ...]:
    """The inputs that a scorer needs beyond two fields."""
    return tuple(scorer._score.inputs(scorer.options))


def takes(scorer: Scorer, option: str) -> bool:
    """Whether an option that is set for all scorers is meant for this one."""
    score = scorer._score
    if hasattr(score, "takes"):
        return bool(score.takes(option, scorer.given))
    return option == "members" or option in score.defaults


def missing_options(scorer: Scorer) -> list[str]:
    """The options that a scorer lacks, when a tag or preset selects it."""
    score = scorer._score
    if hasattr(score, "missing"):
        return list(score.missing(scorer.given))
    wanted = [name for name, default in score.defaults.items() if default is REQUIRED]
    # Without one, these take the fields for probabilities or labels, which no tag can tell.
    if (
        "probability" in score.defaults and not scorer.given.get("probability")
    ) or score.name == "dvpq":
        wanted.append("threshold")
    return [name for name in wanted if name not in scorer.given]


def variants(scorer: Scorer) -> list[Scorer]:
    """One scorer for each combination of the lists given where an option takes one value."""
    lists = {
        name: list(value)
        for name, value in scorer.given.items()
        if isinstance(value, list | tuple | range) and len(value)
    }
    firsts = {name: values[0] for name, values in lists.items()}
    single = {
        name: values
        for name, values in lists.items()
        if not _resolves(scorer, {**firsts, name: values})
    }
    if _resolves(scorer, {}):
        return [scorer]
    if prod(map(len, single.values())) > MOST_VARIANTS:
        raise InputError(
            f"The lists of {scorer.name} make over {MOST_VARIANTS:,} scorers. Shorten them."
        )
    found = [
        configured(scorer, dict(zip(single, v, strict=True))) for v in product(*single.values())
    ]
    for variant in found:
        variant.options  # noqa: B018  # Refuses bad options before any work.
    return found


def _resolves(scorer: Scorer, options: Mapping[str, Any]) -> bool:
    try:
        configured(scorer, options).options  # noqa: B018
    except InputError:
        return False
    return True


def make_entry(scorer: Scorer, **fields: Any) -> Entry:
    tags = {
        "unit": scorer.unit,
        "lens": scorer.lens,
        "better": scorer._score.direction(scorer.options),
    }
    return Entry(scorer.name, **{"options": scorer.options, **tags, **fields})


def describe_error(error: Exception) -> str:
    text = " ".join(str(error).split())[:500]
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"
