"""Objects of C and C++ types, and the Python classes as which they arrive."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from plait import _core
from plait.ffi import _members
from plait.ffi._members import MAKERS, Member, lineage, members

# Each of these gets its value when it is made, so a class can be one and an object at once.
_BUILTINS = (str, bytes, int, float, tuple)


class _ConstructorSignature:
    """Shows `inspect` and `help` the parameters of a class whose constructor is its type's."""

    def __get__(self, instance: object, cls: type["Object"]) -> Any:
        type_ = _core.find_object_type(cls._plait_key)
        constructor = members(type_).get("__init__") if type_ is not None else None
        if instance is not None or constructor is None or cls.__init__ is not Object.__init__:
            return None
        signature = constructor.function.__signature__  # type: ignore[attr-defined]
        return signature.replace(return_annotation=signature.empty)


class Object:
    """An object that lives in C or C++, with the fields and methods that its type declares.

    Calling a registered class runs the type's constructor. An object that arrives from a function
    has been made already, so `__init__` does not run.
    """

    _plait_handle: _core.ObjectHandle
    _plait_key: ClassVar[str] = "plait.Object"
    _plait_value: ClassVar[str | None] = None
    __signature__ = _ConstructorSignature()

    def __init__(self, /, *arguments: Any, **keywords: Any) -> None:
        if self._plait_value is None:
            _construct(type(self), arguments, keywords).attach(self)

    def same_as(self, other: object) -> bool:
        """Whether both stand for one object."""
        return isinstance(other, Object) and _address(self) == _address(other)

    def __eq__(self, other: object) -> bool:
        return self.same_as(other) if isinstance(other, Object) else NotImplemented

    def __hash__(self) -> int:
        return hash(_address(self))

    def __repr__(self) -> str:
        if "_plait_handle" not in vars(self):
            return object.__repr__(self)
        return f"<{self._plait_handle.type.key} object at {_address(self):#x}>"

    # These three serve the members of a type that has no class of its own.

    def __getattr__(self, name: str) -> Any:
        member = _members_of(self).get(name)
        if member is None:
            return object.__getattribute__(self, name)
        return member.descriptor().__get__(self, type(self))

    def __setattr__(self, name: str, value: Any) -> None:
        member = None if hasattr(type(self), name) else _members_of(self).get(name)
        if member is None or member.kind.endswith("method"):
            super().__setattr__(name, value)
        else:
            member.descriptor().__set__(self, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *(_members_of(self).keys() - MAKERS)})

    def __reduce__(self) -> tuple[Any, ...]:
        type_ = self._plait_handle.type
        attributes = {name: value for name, value in vars(self).items() if name != "_plait_handle"}
        return _restore, (type(self), type_.key, _members.save(type_, self)), attributes or None


_O = TypeVar("_O", bound=Object)

_registered: dict[str, type[Object]] = {}
_by_type_index: dict[int, type[Object]] = {}

# The index of the type whose members each class was given, and their names.
_bindings: dict[type[Object], tuple[int, list[str]]] = {}


def register_object(key: str, *, value: str | None = None) -> Callable[[type[_O]], type[_O]]:
    """Makes objects of the type `key`, and of its descendants, arrive as the decorated class.

    The class gets the type's fields and methods, except those that it defines itself. The module
    that defines the type may be loaded before or after. A class that also derives from str, bytes,
    int, float or tuple names the field that gives that `value`.
    """
    if not isinstance(key, str):
        raise TypeError(f"register_object takes a type's key, not {key!r}")

    def register(cls: type[_O]) -> type[_O]:
        if not (isinstance(cls, type) and issubclass(cls, Object)):
            raise TypeError(f"the class for {key!r} must derive from plait.ffi.Object")
        cls._plait_key = key
        cls._plait_value = value or cls._plait_value
        if issubclass(cls, _BUILTINS) != (cls._plait_value is not None):
            names = ", ".join(builtin.__name__ for builtin in _BUILTINS)
            raise TypeError(f"`value` is for a class that derives from one of {names}, and only so")
        if value is not None:
            cls.__new__ = staticmethod(_new_with_value)  # type: ignore[assignment]
        _registered[key] = cls
        bind_classes()
        return cls

    return register


def bind_classes() -> None:
    """Gives each registered class the members of its type, if that has been loaded."""
    _members.forget_members()
    _by_type_index.clear()
    for key, cls in _registered.items():
        if (type_ := _core.find_object_type(key)) is not None:
            _bind(cls, type_)


def _bind(cls: type[Object], type_: _core.ObjectType) -> None:
    for name in _bindings.pop(cls, (0, ()))[1]:
        delattr(cls, name)
    # From a registered base onwards, members come by inheritance, with that base's overrides.
    inherited = {base._plait_key for base in cls.__mro__[1:] if issubclass(base, Object)}
    given = []
    for ancestor in lineage(type_):
        if ancestor.key in inherited - {type_.key}:
            break
        for name, member in _members.own_members(ancestor).items():
            if name not in MAKERS and name not in vars(cls):
                setattr(cls, name, member.descriptor())
                given.append(name)
    _bindings[cls] = (type_.index, given)


def _address(instance: Object) -> int:
    return instance._plait_handle.address


def _members_of(instance: Object) -> dict[str, Member]:
    handle = vars(instance).get("_plait_handle")
    return members(handle.type) if handle is not None else {}


def _find_type(key: str) -> _core.ObjectType:
    type_ = _core.find_object_type(key)
    if type_ is None:
        raise ValueError(f"there is no type {key!r}; load the module that defines it first")
    return type_


def _construct(
    cls: type[Object], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> _core.ObjectHandle:
    constructor = members(_find_type(cls._plait_key)).get("__init__")
    if constructor is None:
        raise TypeError(f"the type {cls._plait_key!r} has no constructor")
    made: Object = constructor.function(*arguments, **keywords)
    return made._plait_handle


def _new_with_value(cls: type[_O], /, *arguments: Any, **keywords: Any) -> _O:
    return instance_of(cls, _construct(cls, arguments, keywords))


def instance_of(cls: type[_O], handle: _core.ObjectHandle) -> _O:
    """Runs neither `__new__` nor `__init__` of the class."""
    if cls._plait_value is None:
        instance = object.__new__(cls)
    else:
        value = getattr(instance_of(Object, handle), cls._plait_value)
        builtin: Any = next(builtin for builtin in _BUILTINS if issubclass(cls, builtin))
        instance = builtin.__new__(cls, value)
    handle.attach(instance)
    return instance


def _class_for(type_: _core.ObjectType) -> type[Object]:
    for ancestor in lineage(type_):
        if (cls := _registered.get(ancestor.key)) is not None:
            if cls not in _bindings:  # Its module was loaded by C or C++.
                bind_classes()
            # An object from before its type was defined anew doesn't fit the class's members.
            if _bindings[cls][0] == ancestor.index:
                return cls
    return Object


def _arrive(handle: _core.ObjectHandle) -> Object:
    index = handle.type_index
    cls = _by_type_index.get(index)
    if cls is None:
        cls = _by_type_index[index] = _class_for(handle.type)
    return instance_of(cls, handle)


def _restore(cls: type[_O], key: str, state: object) -> _O:
    return instance_of(cls, _members.restore(_find_type(key), state)._plait_handle)


_core.set_object_class(Object, _arrive)
