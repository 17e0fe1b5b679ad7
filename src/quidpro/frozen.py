"""Objects that many negotiations share, and that therefore no agent may change."""

from abc import ABCMeta
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Answer = TypeVar("Answer")

_REMEMBERED = 2**16


def read_only(values: ArrayLike, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A copy held in `bytes`, so that not even `setflags` makes it writable."""
    array = np.asarray(values, dtype)
    return np.frombuffer(array.tobytes(), dtype).reshape(array.shape)


class _Sealing(ABCMeta):
    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        made = super().__call__(*args, **kwargs)
        vars(made)["_sealed"] = True
        return made


class Frozen(metaclass=_Sealing):
    """Attributes are set in `__init__` and never again. Cached properties are left out of pickles."""

    _sealed = False

    def __setattr__(self, name: str, value: object) -> None:
        if self._sealed:
            raise AttributeError(f"{type(self).__name__} is read-only")
        object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{type(self).__name__} is read-only")

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = read_only(value, value.dtype) if isinstance(value, np.ndarray) else value


class _Memo(dict[Any, Any]):
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __missing__(self, key: Any) -> Any:
        if len(self) >= _REMEMBERED:
            dict.clear(self)
        return dict.setdefault(self, key, self._function(key))

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise TypeError("remembered answers are read-only")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


def remembered(function: Callable[[Any], Answer]) -> Callable[[Any], Answer]:
    """A bounded cache whose hit is one dictionary look-up, at half the cost of `lru_cache`."""
    return _Memo(function).__getitem__
