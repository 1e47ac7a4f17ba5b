"""Objects of C++ types in Python."""

import copy
import inspect
import pickle
import sys
import types

import pytest

import plait
from plait.ffi import Object, register_object

# Pickle finds a class through its module, which pytest doesn't make importable.
classes = sys.modules["packed_classes"] = types.ModuleType("packed_classes")


def importable(cls):
    cls.__module__ = classes.__name__
    setattr(classes, cls.__name__, cls)
    return cls


@importable
@register_object("test.Counter")
class Counter(Object):
    initialised = False

    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.initialised = True


@importable
class Labelled(Counter):
    pass


@importable
@register_object("test.Name", value="text")
class Name(str, Object):
    pass


pytestmark = pytest.mark.usefixtures("plugin")


def test_a_class_has_its_types_constructor_fields_and_methods():
    counter = Counter(count=5)
    assert (counter.add(), counter.add(step=4), Counter.add(counter, 1)) == (6, 10, 11)
    counter.count = 2
    assert counter.count == 2
    assert Counter.count.__doc__ == "The total so far."
    assert {"count", "add", "alive"} <= set(dir(counter))
    with pytest.raises(AttributeError, match="serial"):
        counter.serial = 1
    with pytest.raises(TypeError, match=r"test\.Counter\.count.*expected int64, but got str"):
        counter.count = "many"
    with pytest.raises(TypeError, match=r"expected test\.Counter, but got test\.Name"):
        Counter.add(Name("a"))


def test_an_object_arrives_as_its_class_without_running_init(plugin):
    counter = plugin.make_counter(3)
    assert (type(counter), counter.count, counter.initialised) == (Counter, 3, False)


def test_an_object_arrives_as_its_nearest_registered_ancestor(plugin):
    timer = plugin.make_timer()
    assert type(timer) is Counter
    timer.seconds = 2
    assert (timer.add(), timer.seconds) == (1, 2.0)
    assert "seconds" not in vars(timer)
    assert type(plugin.make_secret()) is Object
    assert not hasattr(plugin.make_secret(), "count")


def test_an_object_comes_back_as_the_instance_that_went(plugin):
    counter = Labelled()
    assert plugin.echo([counter])[0] is counter
    assert counter.same_as(counter)
    assert not counter.same_as(Counter())
    assert not counter.same_as(0)


def test_an_object_lives_while_either_side_holds_it():
    before = Counter.alive()
    outer = Counter()
    outer.tag = Counter(8)
    assert (Counter.alive(), outer.tag.count) == (before + 2, 8)
    del outer
    assert Counter.alive() == before


def test_a_class_can_be_a_str_and_an_object_at_once(plugin):
    for name in (Name("ada"), plugin.make_name("ada"), pickle.loads(pickle.dumps(Name("ada")))):
        assert type(name) is Name
        assert (name, name.upper(), name.text, {"ada": 1}[name]) == ("ada", "ADA", "ada", 1)
        assert plugin.describe(name) == "test.Name"
    assert not Name("ada").same_as(Name("ada"))


def test_such_an_object_is_text_to_a_function_that_wants_text(plugin):
    assert plugin.make_name(Name("ada")) == Name(text=Name("ada")) == "ada"


def test_a_class_has_its_constructors_signature(plugin):
    assert str(inspect.signature(Name)) == "(text: 'str')"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_keeps_fields_class_attributes_and_sharing(plugin, clone):
    shared = plugin.make_timer()
    shared.seconds = 9
    original = Labelled(4)
    original.tag = [shared, shared]
    original.label = "first"

    twin = clone(original)
    assert (type(twin), twin.count, twin.label) == (Labelled, 4, "first")
    assert not twin.same_as(original)
    first, second = twin.tag
    assert first.same_as(second)
    assert not first.same_as(shared)
    assert first.seconds == 9


def test_what_cannot_be_made_says_why(plugin):
    with pytest.raises(TypeError, match=r"cannot pickle a test\.Secret"):
        pickle.dumps(plugin.make_secret())
    with pytest.raises(TypeError, match="has no constructor"):
        Object()
    with pytest.raises(TypeError, match="__init__ has not run"):
        plugin.echo(Counter.__new__(Counter))
    with pytest.raises(ValueError, match=r"no type 'test\.Absent'"):
        register_object("test.Absent")(type("Absent", (Object,), {}))()
    with pytest.raises(TypeError, match="must derive from"):
        plait.ffi.register_object("test.Secret")(dict)
    with pytest.raises(TypeError, match="`value` is for"):
        register_object("test.Secret")(type("Secret", (str, Object), {}))
