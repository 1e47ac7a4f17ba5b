"""The fields and methods of registered types, as Python's descriptors."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from plait import _core


class Member(NamedTuple):
    name: str
    kind: str
    function: Callable[..., Any]
    setter: Callable[[Any, Any], None] | None

    def descriptor(self) -> Any:
        if self.kind == "method":
            return self.function
        if self.kind == "static method":
            return staticmethod(self.function)
        field = property(self.function, self.setter if self.kind == "field" else None)
        field.__set_name__(object, self.name)  # type: ignore[attr-defined]
        return field


# These say how to make one type, so a descendant must not inherit them.
MAKERS = frozenset({"__init__", "__blank__", "__save__", "__restore__"})

_known: dict[int, dict[str, Member]] = {}


def lineage(type_: _core.ObjectType | None) -> Iterator[_core.ObjectType]:
    """A type, and then its ancestors."""
    while type_ is not None:
        yield type_
        type_ = type_.parent


def own_members(type_: _core.ObjectType) -> dict[str, Member]:
    return {member[0]: Member(*member) for member in type_.members()}


def members(type_: _core.ObjectType) -> dict[str, Member]:
    """With those that it inherits."""
    if type_.index not in _known:
        parent = type_.parent
        inherited = members(parent) if parent is not None else {}
        kept = {name: member for name, member in inherited.items() if name not in MAKERS}
        _known[type_.index] = kept | own_members(type_)
    return _known[type_.index]


def forget_members() -> None:
    _known.clear()


def _fields(type_: _core.ObjectType) -> dict[str, Member]:
    return {name: one for name, one in members(type_).items() if one.kind.endswith("field")}


def _parameters(type_: _core.ObjectType) -> list[str] | None:
    """The fields from which a saved object is first made, or None if there is no way."""
    known, fields = members(type_), _fields(type_)
    if "__blank__" in known and all(field.setter for field in fields.values()):
        return []
    if "__init__" in known:
        names = list(known["__init__"].function.__signature__.parameters)  # type: ignore[attr-defined]
        rest = fields.keys() - names
        if fields.keys() >= set(names) and all(fields[name].setter for name in rest):
            return names
    return None


def save(type_: _core.ObjectType, instance: object) -> object:
    if "__save__" in members(type_):
        return members(type_)["__save__"].function(instance)
    if _parameters(type_) is None:
        raise TypeError(
            f"cannot pickle a {type_.key}: it needs a default constructor, or one whose parameters "
            "are named as its fields are, or else Class::pickle"
        )
    return {name: field.function(instance) for name, field in _fields(type_).items()}


def restore(type_: _core.ObjectType, state: Any) -> Any:
    known, fields = members(type_), _fields(type_)
    if "__restore__" in known:
        return known["__restore__"].function(state)
    names = _parameters(type_)
    if names is None or state.keys() != fields.keys():
        raise ValueError(f"a {type_.key} was saved with fields {list(state)}, not {list(fields)}")
    maker = known["__init__"] if names or "__blank__" not in known else known["__blank__"]
    instance = maker.function(*(state[name] for name in names))
    for name, field in fields.items():
        if field.setter:
            field.setter(instance, state[name])
    return instance
