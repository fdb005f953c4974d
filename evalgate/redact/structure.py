"""Which members of a JSON value a name gives away: a key, a sibling that names them, or a table's heading."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evalgate.redact.names import ID, Role, Tie, role_named_by, role_of

# The keys under which a value stands beside its name, as in {"name": "password", "value": ...}.
_VALUE_KEYS = dict.fromkeys(("value", "values", "val", "v"), Tie.ASSIGNED)
_VALUE_KEYS |= dict.fromkeys(("text", "content", "data", "input", "answer", "default", "keys", "fill"), Tie.BESIDE)


class Place(NamedTuple):
    """What the surroundings say of a value. `heading` has the names of the columns, if it is a table or a row."""

    role: Role | None = None
    tie: Tie = Tie.ASSIGNED
    heading: tuple[Role | None, ...] = ()
    is_row: bool = False

    def passed_on(self) -> "Place":
        """For the members of a container, which only a sure tie reaches."""
        return Place(self.role) if self.role and self.tie == Tie.ASSIGNED else ANYWHERE


ANYWHERE = Place()


def object_places(members: dict[Any, Any], place: Place) -> Iterator[tuple[Any, Place]]:
    """Each key, in an order that does not depend on the object's, with the place of its value."""
    inherited = ANYWHERE if place.role is ID else place.passed_on()
    for key in sorted(members, key=str):
        name = str(key)
        if role := role_of(name):
            yield key, Place(role)
        elif (len(members) == 2 or name.lower() in _VALUE_KEYS) and (role := _sibling_role(members, key)):
            yield key, Place(role, _VALUE_KEYS.get(name.lower(), Tie.NEAR))
        elif _is_table(members[key]):
            headings = map(_heading, members.values())
            yield key, inherited._replace(heading=next(filter(None, headings), ()))
        else:
            yield key, inherited


def list_places(members: Sequence[Any], place: Place) -> Iterator[Place]:
    inherited = place.passed_on()
    if _is_table(members):
        heading = place.heading
        yield Place(inherited.role, heading=heading, is_row=True)
        below = Place(inherited.role, heading=heading or _heading(members[0]), is_row=True)
        yield from [below] * (len(members) - 1)
        return
    has_heading = len(place.heading) == len(members)
    previous = None
    for column, member in enumerate(members):
        if has_heading and place.heading[column]:
            yield Place(place.heading[column])
        elif role := role_named_by(previous):
            # A pair among pairs, or an option of a command. Other lists may be lists of names.
            is_sure = (place.is_row and len(members) == 2) or str(previous).startswith("--")
            yield Place(role, Tie.BESIDE if is_sure and not str(member).startswith("--") else Tie.NEAR)
        else:
            yield inherited
        previous = member


def _sibling_role(members: dict[Any, Any], key: Any) -> Role | None:
    roles = (role_named_by(members[other]) for other in sorted(members, key=str) if other != key)
    return next(filter(None, roles), None)


def _is_table(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(isinstance(row, list | tuple) for row in value)


def _heading(row: Any) -> tuple[Role | None, ...]:
    if not isinstance(row, list | tuple) or not all(isinstance(cell, str) for cell in row):
        return ()
    roles = tuple(map(role_named_by, row))
    # With a name first, two cells are a name and its value.
    deciding = roles[1:] if len(roles) == 2 else roles
    return roles if any(deciding) else ()
