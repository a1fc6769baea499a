"""Plan for several sources, which must agree on how the target is taken."""
from collections.abc import Sequence
from dataclasses import replace

from .plan import Choices, Plan
from .planner import Planner
from .profile import Profile


def choices_of(chosen: Choices, number: int) -> Choices:
    """Give one source its own of the options that list several, as ``z,y``."""
    def own(value: str | None) -> str | None:
        values = (value or '').split(',')
        return values[min(number, len(values) - 1)] or None

    return replace(chosen, source_up=own(chosen.source_up),
                   source_unit=own(chosen.source_unit))


def plan_sources(sources: Sequence[Profile], target: Profile, chosen: Choices,
                 parts: bool) -> list[Plan]:
    """Plan each source against the target, as the first plan takes that.

    What only some of the sources allow, sizes or an up, is given up by all.
    """
    def plan(source: Profile, target: Profile, chosen: Choices) -> Plan:
        planner = Planner(source, target, chosen)
        return planner.for_parts() if parts else planner.for_objects()

    if sources[1:]:
        chosen = replace(chosen, ground=chosen.ground or False, mix=False)
    first = plan(sources[0], target, choices_of(chosen, 0))
    taken, free = first.target, bool(first.target.get('flat'))
    fixed = replace(
        chosen, target_up=taken['up'], target_unit=taken.get('unit'),
        pose='free' if free else chosen.pose, edges=taken.get('edges', False),
        keep_size=chosen.keep_size if first.size else False)
    stood = target if chosen.target_up else target.stood(taken['up'])
    plans = [first, *(plan(source, stood, choices_of(fixed, i))
                      for i, source in enumerate(sources[1:], 1))]
    if first.size and not all(x.size for x in plans):
        return plan_sources(sources, target, replace(chosen, keep_size=False),
                            parts)
    if not free and any(x.source.get('flat') for x in plans):
        return plan_sources(sources, target, replace(chosen, pose='free'),
                            parts)
    return plans
