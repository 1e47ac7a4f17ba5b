"""An open .npz file."""

import contextlib
from typing import Any

import numpy

from plait._io import damage
from plait._io.loading import as_loaded
from plait._io.paths import name_of


class Archive(numpy.lib.npyio.NpzFile):
    """NumPy's lazy mapping from names to arrays, with plait's arrays and errors."""

    _name: str

    @classmethod
    def adopt(cls, archive: Any, file: Any) -> Any:
        archive.__class__ = cls
        archive._name = name_of(file)
        return archive

    def __getitem__(self, key: str) -> Any:
        if self.zip is None or key not in self:
            return super().__getitem__(key)
        try:
            value: Any = super().__getitem__(key)
        except Exception as error:
            cause = self._diagnose(key)
            if cause is None and isinstance(error, MemoryError):
                raise
            raise self._error(key, cause or str(error) or "it is cut short") from error
        # NumPy returns the bytes of whatever is no array, even if its name says that it is one.
        if isinstance(value, bytes) and self._member(key).endswith(".npy"):
            raise self._error(key, self._diagnose(key))
        return as_loaded(value)

    def _member(self, key: str) -> str:
        assert self.zip is not None
        return key if key in self.zip.NameToInfo else f"{key}.npy"

    def _diagnose(self, key: str) -> str | None:
        assert self.zip is not None
        member = self.zip.getinfo(self._member(key))
        # If the member can't be read at all, the error that is being explained says so.
        with contextlib.suppress(Exception), self.zip.open(member) as stream:
            return damage.diagnose(stream, member.file_size)
        return None

    def _error(self, key: str, cause: str | None) -> Exception:
        return damage.BadArchiveError(f"cannot load {key!r} from {self._name}: {cause}")
