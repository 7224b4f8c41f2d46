"""The shipped recipes with feature groups switched on or off, or with another window."""

from collections.abc import Collection
from dataclasses import replace

from clintemp.annotate.context.mentions import MENTION_FEATURES
from clintemp.annotate.facts.features import FACT_FEATURES
from clintemp.annotate.links.features import LINK_FEATURES
from clintemp.annotate.links.find import CANDIDATES
from clintemp.annotate.placement.features import PLACEMENT_FEATURES
from clintemp.annotate.spans.features import SPAN_FEATURES
from clintemp.core.errors import InputError
from clintemp.text.tokens import PAD
from clintemp.training.recipes import RECIPES, Recipe
from clintemp.training.train import TASKS

GROUPS: dict[str, Collection[str]] = {
    **dict.fromkeys(TASKS, MENTION_FEATURES.groups),
    **dict.fromkeys(("time_span", "event_span"), SPAN_FEATURES.groups),
    **dict.fromkeys(CANDIDATES, LINK_FEATURES.groups),
    **dict.fromkeys(("doc_time_rel", "time_bin"), PLACEMENT_FEATURES.groups),
    "fact_span": SPAN_FEATURES.groups,
    **dict.fromkeys(("mentions", "actions"), FACT_FEATURES.groups),
}
"""The feature groups that each task can take."""
ALL_GROUPS = sorted(set().union(*GROUPS.values()))


def vary(on: Collection[str] = (), off: Collection[str] = (), window: int | None = None) -> dict[str, Recipe]:
    if unknown := {*on, *off}.difference(ALL_GROUPS):
        raise InputError(f"{min(unknown)} is not a feature group. They are: {', '.join(ALL_GROUPS)}.")
    if both := set(on) & set(off):
        raise InputError(f"The group {min(both)} is switched both on and off: choose one.")
    if "base" in off:
        raise InputError("Every task needs the base group: leave it on.")
    if window is not None and not 1 <= window <= PAD:
        raise InputError(f"The window must be from 1 to {PAD} words.")
    recipes = dict(RECIPES)
    for task, groups in GROUPS.items():
        recipe = RECIPES[task]
        wanted = dict.fromkeys([*recipe.groups, *(group for group in on if group in groups)])
        kept = tuple(group for group in wanted if group not in off)
        recipes[task] = replace(recipe, groups=kept, window=window or recipe.window)
    return recipes
