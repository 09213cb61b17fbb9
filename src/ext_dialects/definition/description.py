"""What is known of one op, type or attribute class."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterable
from types import GenericAlias
from typing import Any, ClassVar, get_origin

from .. import _native
from ..runtime.callbacks import check_hooks
from ..runtime.lazy_annotations import CLASS_VARIABLE, Deferred, annotations_of
from . import markers
from .annotations import AnnotationReader, Unresolved
from .fields import NO_DEFAULT, Field, Kind, is_marker, read_field
from .generics import specialized_fields
from .markers import Specifier
from .meaning import find_difference
from .namespace import Namespace
from .scope import Scope
from .trait import UNLISTED, Trait, to_trait

# Members that configure a class, and are not fields even when annotated.
_OPTIONS = ("assembly_format",)


def _inherited_descriptions(cls: type) -> list[Any]:
    """Those of its bases, the most distant first."""
    if len(cls.__bases__) == 1 and (parent := vars(cls.__bases__[0]).get("_description")):
        return [*parent.bases, parent]
    return [
        vars(base)["_description"] for base in cls.__mro__[:0:-1] if "_description" in vars(base)
    ]


def own_members(body: type) -> dict[str, Any]:
    """What its class statement defines, without what Python gives every class."""
    given = ("__module__", "__dict__", "__weakref__", "__doc__", "__firstlineno__")
    given_too = ("__annotat", "__static_attributes__", "__classdictcell__")
    return {k: v for k, v in vars(body).items() if k not in given and not k.startswith(given_too)}


def _statement(body: type) -> object:
    return body.__module__, body.__qualname__, annotations_of(body).keys()


def _identity(annotation: Any) -> object:
    """Not its equality, by which `A | B` is `B | A`. It holds while the annotation lives."""
    if isinstance(annotation, GenericAlias):
        return annotation.__origin__, *map(_identity, annotation.__args__)
    return id(annotation)


def _amended(old: dict[str, Field], new: dict[str, Field]) -> dict[str, Field]:
    """A field that is replaced keeps its name in the IR, unless it is given another."""
    if not old:
        return new
    kept = {
        k: v._replace(ir_name=old[k].ir_name) for k, v in new.items() if k in old and v.ir_name == k
    }
    return old | new | kept


class Description:
    """A class with no `name` is a template, which only passes on its fields."""

    noun: ClassVar[str]
    """Names the class's kind in messages."""
    list_name: ClassVar[str]
    """The member of the dialect that lists such classes."""
    hooks: ClassVar[frozenset[str]]
    """The members that such a class may define for the library to use."""
    _name_pattern: ClassVar[re.Pattern[str]] = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")

    def __init__(
        self,
        cls: Any,
        name: str | None,
        dialect: type[Namespace] | None,
        traits: Iterable[object] | None,
    ) -> None:
        self.cls = cls
        self.bases: list[Any] = _inherited_descriptions(cls)
        self.dialect = self._find_dialect(dialect)
        self.name = name
        self.full_name = ""
        if name is not None:
            self.full_name = self._qualify(name)
        self.own_fields: dict[str, Field] = {}
        self._fields: tuple[Field, ...] | None = None
        self._scope: Scope | None = None
        self._body: type = cls
        self._annotations = annotations_of(cls)
        self._values = vars(cls).copy()
        self._postponed: list[tuple[Scope, Callable[[], None]]] = []
        self.own_traits = self._read_traits(traits)
        self.traits: list[Trait] = []
        """With the inherited and implied ones. Empty for a template."""

    def define(self) -> None:
        """Finishes the class statement. Forward references may put off reading the fields."""
        self.cls._description = self
        try:
            self._read_fields(is_final=False)
        except Unresolved:
            self._scope = self._scope or Scope(self.cls)
            if self.name is not None:
                # Not the parent's, while its own is put off.
                self.cls._schema = None
        if self.name is not None:
            assert self.dialect
            self.dialect._register(self)

    def amend(self, body: type, traits: Iterable[object] | None = None) -> None:
        """Adds the members and fields of `body` as if the class statement had them, or raises and
        changes nothing. No context may have loaded the class."""
        cls = self.cls
        self.fields  # noqa: B018
        state, members = vars(self).copy(), vars(cls).copy()
        try:
            self._body, self._values = body, vars(body).copy()
            self._annotations = annotations_of(body)
            self.own_traits = [*self.own_traits, *self._read_traits(traits)]
            for name, member in own_members(body).items():
                setattr(cls, name, member)
            vars(self).pop("get", None)
            self._read_fields(is_final=True)
        except BaseException as error:
            self.__dict__ = state
            for name in vars(cls).keys() - members.keys():
                delattr(cls, name)
            for name, member in members.items():
                if vars(cls).get(name) is not member:
                    setattr(cls, name, member)
            if isinstance(error, Unresolved):
                raise NameError(str(error)) from None
            raise

    def postpone(self, body: type, amendment: Callable[[], None]) -> None:
        """Keeps an amendment with forward references until the fields are next needed."""
        self._postponed.append((Scope(body), amendment))

    def withdraw(self, body: type) -> None:
        """Drops what an earlier run of the same class statement has postponed."""
        self._postponed = [x for x in self._postponed if _statement(x[0].cls) != _statement(body)]

    def _amend_as_postponed(self) -> None:
        waiting, self._postponed = self._postponed, []
        try:
            while waiting:
                self._scope, amendment = waiting[0]
                try:
                    amendment()
                except TypeError:
                    # Waiting will not mend it.
                    del waiting[0]
                    raise
                del waiting[0]
        finally:
            self._scope, self._postponed = None, waiting

    def _read_traits(self, traits: Iterable[object] | None) -> list[Trait]:
        if traits is not None and not isinstance(traits, Iterable):
            raise self.error(f"traits= must be a list, but got {traits!r}")
        try:
            return [to_trait(trait) for trait in traits or ()]
        except TypeError as error:
            raise self.error(str(error)) from None

    @property
    def fields(self) -> tuple[Field, ...]:
        """All fields, inherited ones first."""
        if self._fields is None:
            try:
                self._read_fields(is_final=True)
            except Unresolved as error:
                raise NameError(str(error)) from None
        if self._postponed:
            self._amend_as_postponed()
        assert self._fields is not None
        return self._fields

    @property
    def is_read(self) -> bool:
        """Whether none of its fields are put off, or being read now."""
        return not (self._values or self._postponed)

    def fields_or_unresolved(self, is_final: bool) -> tuple[Field, ...]:
        if (self._fields is None or self._postponed) and not is_final:
            raise Unresolved(f"the fields of {self.cls.__name__} are not known yet")
        return self.fields

    def fields_of(self, kind: Kind) -> list[Field]:
        return [field for field in self.fields if field.kind is kind]

    def require_concrete(self) -> None:
        """Raises unless the class can be instantiated."""
        named = [each for each in (*self.bases, self) if each.name is not None]
        if not named:
            raise TypeError(
                f"{self.cls.__name__} is a template; only a class with name= can be instantiated"
            )
        named[-1].fields  # noqa: B018

    def hook_names(self) -> list[str]:
        """The members that a context keeps when it loads the class."""
        directives = [name for name in dir(self.cls) if name.startswith(("parse_", "print_"))]
        of_traits = [name for trait in self.traits for name in trait._hook_names()]
        return [*sorted(self.hooks), *directives, *of_traits]

    def check_stands_for(self, loaded: Description) -> None:
        """Raises unless the class can be used where `loaded` is loaded under its name."""
        if loaded.dialect is not self.dialect and self._path() != loaded._path():
            reason = f"it is from {loaded._path()}"
        elif part := find_difference(loaded, self):
            reason = f"{part} differs"
        else:
            # A cell that is run again makes its enums again, and their members equal no old ones.
            if loaded.dialect and self in loaded.dialect._redefined.values():
                loaded.schema.use_codecs_of(self.schema)
            return
        raise RuntimeError(
            f"this Context has another definition of '{self.full_name}': {reason}; call load() in "
            "a fresh Context to use this one"
        )

    def _path(self) -> str:
        return f"{self.cls.__module__}.{self.cls.__qualname__}"

    def error(self, message: str) -> TypeError:
        """The exception for a mistake in the class."""
        label = f" ('{self.full_name}')" if self.full_name else ""
        return TypeError(f"{self.cls.__name__}{label}: {message}")

    def _listed_traits(self) -> list[Trait]:
        return [trait for each in (*self.bases, self) for trait in each.own_traits]

    def _declared_traits(self) -> list[object]:
        """Those that it and its bases list, and those that it has without that."""
        return [*self._listed_traits(), *[each for each in UNLISTED if each._is_implied_by(self)]]

    def _check_field(self, field: Field) -> None:
        """Raises if the class cannot declare that field."""

    def _prepare(self) -> None:
        """Called once the fields of a class with a name are read. It may still change them."""

    def _finish(self) -> None:
        """Called after that, when the class has its schema."""

    def _check_hooks(self) -> None:
        hooks, known = self.hooks, set(self.own_fields)
        for trait in self.traits:
            if names := trait._hook_names():
                hooks = hooks.union(names)
            known.update(trait._method_names())
        try:
            check_hooks(self.cls, hooks, known)
        except TypeError as error:
            raise self.error(str(error)) from None

    def _find_dialect(self, given: type[Namespace] | None) -> type[Namespace] | None:
        if given is not None and not hasattr(given, "DIALECT_NAMESPACE"):
            raise TypeError(
                f"{self.cls.__name__}: dialect= must be a Dialect class with a name, but got "
                f"{given!r}"
            )
        dialect = given
        for base in self.bases:
            dialect = dialect or base.dialect
            if dialect is not None and base.dialect not in (None, dialect):
                raise TypeError(
                    f"{self.cls.__name__} cannot belong to both '{dialect.DIALECT_NAMESPACE}' and "
                    f"'{base.dialect.DIALECT_NAMESPACE}'; share fields through a template with no "
                    f"dialect"
                )
        return dialect

    def _qualify(self, name: str) -> str:
        if not (isinstance(name, str) and self._name_pattern.fullmatch(name)):
            raise ValueError(
                f"{self.cls.__name__}: the name of {self.noun} must be an ASCII identifier, "
                f"which may have dots, but got {name!r}"
            )
        if self.dialect is None:
            raise TypeError(
                f"{self.cls.__name__} has no dialect; derive it from a dialect's base class or "
                f"pass dialect="
            )
        return f"{self.dialect.DIALECT_NAMESPACE}.{name}"

    def _evaluate(self, text: str) -> object:
        self._scope = self._scope or Scope(self._body)
        return self._scope.evaluate(text)

    def _read_own_fields(self, is_final: bool) -> dict[str, Field]:
        dialect = self.dialect
        reader = AnnotationReader(self._evaluate, is_final, dialect._readings if dialect else None)
        cache = dialect._field_cache if dialect else {}
        fields = {}
        kw_only = False
        for name, annotation in self._annotations.items():
            if name in _OPTIONS or (type(annotation) is str and CLASS_VARIABLE.match(annotation)):
                continue
            try:
                if type(annotation) in (str, Deferred):
                    annotation = reader.resolve(annotation)
                field = self._read_field(reader, cache, name, annotation)
            except (TypeError, ValueError) as error:
                raise self.error(f"field '{name}': {error}") from None
            except Unresolved as error:
                raise Unresolved(f"{self.cls.__name__}: field '{name}': {error}") from None
            kw_only = kw_only or annotation is dataclasses.KW_ONLY
            if field is not None:
                fields[name] = field._replace(kw_only=True) if kw_only else field
        self._check_body(fields)
        if "__orig_bases__" not in self._values:
            return fields
        try:
            return specialized_fields(self.cls, reader) | fields
        except TypeError as error:
            raise self.error(str(error)) from None

    def _check_body(self, own_fields: dict[str, Field]) -> None:
        """Refuses the mistakes that would otherwise pass in silence."""
        for name, value in self._values.items():
            if name in own_fields:
                continue
            if type(value) is Specifier:
                raise self.error(f"field '{name}' has no annotation")
            if name == "__post_init__":
                raise self.error("__post_init__ is never called; define __init__ or a verifier")
            if name == "traits" and isinstance(value, list | tuple | set):
                raise self.error("traits go in the class statement: class X(..., traits=[...])")
            if name[0] == "_" or hasattr(value, "__get__"):
                continue
            if any(name in base.own_fields for base in self.bases):
                raise self.error(
                    f"'{name}' hides an inherited field; to give it a default, annotate it again"
                )
            if name.islower() and is_marker(get_origin(value) or value):
                raise self.error(f"field '{name}' needs a colon where it has an equals sign")

    def _read_field(
        self, reader: AnnotationReader, cache: dict[object, Field], name: str, annotation: Any
    ) -> Field | None:
        value = self._values.get(name, NO_DEFAULT)
        # The ops of a dialect have many fields alike.
        key = (self.noun, name, _identity(annotation), id(value))
        if key in cache:
            return cache[key]
        if annotation is dataclasses.KW_ONLY or ClassVar in (annotation, get_origin(annotation)):
            return None
        reader.may_change = False
        field = read_field(reader, name, annotation, value, is_parameter=self.noun != "an op")
        self._check_field(field)
        is_shareable = value is NO_DEFAULT or value is None or value is markers.INFER_RESULT
        if is_shareable and not reader.may_change:
            cache[key] = field
        return field

    def _read_fields(self, is_final: bool) -> None:
        fields: dict[str, Field] = {}
        for base in self.bases:
            if base._fields is None or base._postponed:
                base.fields_or_unresolved(is_final)
            fields.update(base.own_fields)
        self.own_fields = _amended(self.own_fields, self._read_own_fields(is_final))
        fields.update(self.own_fields)
        self._fields = tuple(fields.values())
        try:
            if self.name is not None:
                assert self.dialect
                self._fields = self.dialect._adapt_fields(self._fields)
                self._prepare()
                self.schema = _native.Schema(self.full_name, self, self._fields)
                self._finish()
                self._check_hooks()
        except BaseException as error:
            self._fields = None
            # A format may need the fields of a class that is itself waiting for a name.
            if isinstance(error, NameError) and not is_final:
                raise Unresolved(str(error)) from None
            raise
        if self.name is not None:
            self.cls._schema = self.schema
            if "__match_args__" not in self._values:
                self.cls.__match_args__ = self.schema.positional  # type: ignore[misc]
        _native.add_accessors(self.cls, self.own_fields)
        self._scope, self._values = None, {}
