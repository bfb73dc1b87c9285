"""The code behind a user's class: what identifies it in a store, and how it reaches a worker."""

import ast
import hashlib
import io
import marshal
import pickle
import sys
import sysconfig
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name, spec_from_loader
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

_OUR_PACKAGES = ("xcslab", "xcs_sim", "xcs_theory")
# Python or cloudpickle adds these to a class, and they say nothing of what it does.
_BOOKKEEPING = ("__dict__", "__weakref__", "__slotnames__", "__annotations__", "_abc_impl")


class File(NamedTuple):
    """A module's file, as it was when the learner was named."""

    path: str
    content: bytes


def is_users(module: str, path: str | None) -> bool:
    """Whether a module is neither part of Python, nor installed, nor ours."""
    if module.partition(".")[0] in (*_OUR_PACKAGES, *sys.stdlib_module_names):
        return False
    installed = {"site-packages", "dist-packages"} & set(Path(path or "").parts)
    return not (installed or (path or "").startswith(sysconfig.get_path("stdlib")))


def _is_users_module(name: str | None) -> bool:
    return is_users(name or "?", getattr(sys.modules.get(name or "?"), "__file__", None))


_distributions = cache(metadata.packages_distributions)


def release_of(module: str) -> str:
    """The installed packages that supply a module, with their versions."""
    top = module.partition(".")[0]
    if top in (*_OUR_PACKAGES, *sys.stdlib_module_names):
        return ""
    return ", ".join(
        f"{name} {metadata.version(name)}" for name in sorted({*_distributions().get(top, ())})
    )


def _imported(name: str, file: File) -> Iterator[str]:
    """Each module that an import anywhere in the file may name, even inside a function."""
    package = name if file.path.endswith("__init__.py") else name.rpartition(".")[0]
    with suppress(SyntaxError, ImportError):
        for node in ast.walk(ast.parse(file.content)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)


def _specs(module: str) -> Iterator[ModuleSpec]:
    """Those of a module's packages and then its own, found without running any of them."""
    name, folders = "", None
    for part in module.split("."):
        name = f"{name}.{part}".lstrip(".")
        try:
            found = (finder.find_spec(name, folders) for finder in sys.meta_path)
            spec = next(filter(None, found))
        except (StopIteration, KeyError):
            return
        yield spec
        if not (folders := spec.submodule_search_locations):
            return


def gather(module: str, file: File | None = None) -> tuple[dict[str, File], list[str]]:
    """The user's files that a module reaches through imports, by name, and a line for each other
    thing that it imports: a package's version, or the hash of a compiled or installed file."""
    files = {module: file} if file else {}
    pending, others = list(_imported(module, file)) if file else [module], set[str]()
    while pending:
        for spec in _specs(pending.pop()):
            name, path = spec.name, spec.origin if spec.has_location else None
            own = is_users(name, path)
            if path and own and path.endswith(".py"):
                if name not in files:
                    files[name] = File(path, Path(path).read_bytes())
                    pending += _imported(name, files[name])
                continue
            others.add(release_of(name))
            if path and (own or name == module):
                others.add(f"{name} {digest(Path(path).read_bytes())}")
    return files, sorted(others - {""})


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


class _Importer(SourceLoader):
    def __init__(self, files: Mapping[str, File]) -> None:
        self._files = files
        self.names = {
            name.rsplit(".", up)[0] for name in files for up in range(name.count(".") + 1)
        }

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if name in self._files:
            return spec_from_loader(name, self)
        return ModuleSpec(name, None, is_package=True) if name in self.names else None

    def get_filename(self, name: str) -> str:
        return self._files[name].path

    def get_data(self, path: str) -> bytes:
        return dict(self._files.values())[path]


@contextmanager
def importing_from(files: Mapping[str, File]) -> Iterator[None]:
    """Imports run these `files` afresh, and never what is on disk or was imported earlier."""
    importer = _Importer(files)
    earlier = {name: sys.modules.pop(name) for name in importer.names & sys.modules.keys()}
    sys.meta_path.insert(0, importer)
    try:
        yield
    finally:
        sys.meta_path.remove(importer)
        for name in importer.names:
            sys.modules.pop(name, None)
        sys.modules.update(earlier)


class Description:
    """Text that changes whenever a live object would behave differently. It follows the code in
    memory, since a notebook's class has no file, and a file may be edited after its import.

    `modules` and `paths` collect the user's modules and files that the object reaches.
    """

    def __init__(self) -> None:
        self.modules, self.paths = set[str](), set[str]()
        self._seen: dict[int, tuple[int, Any]] = {}

    def of(self, value: Any) -> str:
        if value is None or isinstance(value, int | float | str | bytes):
            return repr(value)
        if isinstance(value, tuple):
            return f"({', '.join(map(self.of, value))})"
        if isinstance(value, set | frozenset):
            return f"{{{', '.join(sorted(map(self.of, value)))}}}"
        if id(value) in self._seen:
            return f"part {self._seen[id(value)][0]}"
        self._seen[id(value)] = len(self._seen), value  # kept, so that its id is not reused
        return f"{type(value).__name__}{self.of(self._parts(value))}"

    def _parts(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, list | dict):
            return tuple(value.items() if isinstance(value, dict) else value)
        if isinstance(value, CodeType):
            self.paths.add(value.co_filename)
            return value.co_code, value.co_names, value.co_varnames, value.co_consts
        if isinstance(value, ModuleType | type | FunctionType):
            home = value.__name__ if isinstance(value, ModuleType) else value.__module__
            if not _is_users_module(home):
                return home, value.__name__, release_of(home)
            self.modules.add(home)
            return self._contents(value)
        for wrapped in ("__wrapped__", "fget"):
            if hasattr(value, wrapped):
                return (getattr(value, wrapped),)
        with suppress(Exception):
            recipe = value.__reduce_ex__(4)
            return (recipe,) if isinstance(recipe, str) else (*recipe[:3], *map(_all, recipe[3:5]))
        return ()

    def _contents(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, ModuleType):
            return tuple(item for item in vars(value).items() if not item[0].startswith("__"))
        if isinstance(value, type):
            return value.__bases__, *(i for i in vars(value).items() if i[0] not in _BOOKKEEPING)
        code, outside = value.__code__, value.__globals__
        read = tuple((name, outside[name]) for name in sorted(_names(code) & outside.keys()))
        cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
        return code, value.__defaults__, value.__kwdefaults__, read, cells


def _all(items: Any) -> tuple[Any, ...]:
    return tuple(items or ())


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(c) for c in code.co_consts if isinstance(c, CodeType)))


def pickled(value: Any, modules: Collection[str] = ()) -> bytes:
    """A user's code, and all of `modules`, travels as code, since a worker may lack its file."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, CodeType):  # cloudpickle drops the file's name, which errors need
                return marshal.loads, (marshal.dumps(part),)
            return super().reducer_override(part)

    names = {*modules} & sys.modules.keys() - cloudpickle.list_registry_pickle_by_value()
    buffer = io.BytesIO()
    for name in names:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        Pickler(buffer).dump(value)
    finally:
        for name in names:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])
    return buffer.getvalue()


class Live(NamedTuple):
    """An object of this process, which is pickled with the code of the user's `modules`."""

    value: Any
    modules: frozenset[str]

    def __reduce__(self) -> tuple[Any, ...]:
        return _revived, (pickled(self.value, self.modules), self.modules)


def _revived(content: bytes, modules: frozenset[str]) -> Live:
    return Live(pickle.loads(content), modules)
