"""Remove, check and compact."""

from evcat.errors import InputError, log
from evcat.store.draft import Change, Draft
from evcat.store.state import Folder, Owner, State


def _doomed(state: State, name: str) -> list[Owner]:
    named = [owner for owner in state.records if owner.name == name]
    if not named:
        held = ", ".join(sorted(owner.name for owner in state.records)) or "nothing"
        raise InputError(f"The catalog has nothing named {name!r}. It has: {held}.")
    return named + [
        Owner("comparison", comparison)
        for comparison, record in state.named("comparison").items()
        if Owner("collection", name) in named and name in (record["forecast"], record["observed"])
    ]


def remove(folder: Folder, name: str) -> None:
    def apply(change: Change) -> list[Owner]:
        change.exclusive = True  # Another writer may be adding a comparison that depends on it.
        owners = _doomed(change.state, name)
        for owner in owners:
            change.drop(owner)
        return owners

    _doomed(folder.state(), name)
    with Draft(folder) as draft:
        owners = draft.commit("rm", apply)
    log.info("Removed %s.", ", ".join(f"the {owner.kind} {owner.name}" for owner in owners))
