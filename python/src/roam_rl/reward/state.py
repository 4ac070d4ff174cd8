"""A reward's state as bytes. A checkpoint may be someone else's, so it can hold only plain data."""

import io
import pickle
from typing import Any

from roam_rl.serve.errors import EnvError

# With its encoding, that leaves room in the header of a checkpoint.
_MOST_BYTES = 60_000_000
_PLAIN = {
    "builtins": {"bytearray", "complex", "dict", "float", "int", "list", "range", "set", "tuple"},
    "collections": {"Counter", "OrderedDict", "defaultdict", "deque"},
    "numpy": {"dtype", "ndarray", "_reconstruct", "_frombuffer", "scalar"},
}


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _PLAIN.get(module.partition(".")[0], ()):
            raise EnvError(
                f"its state holds a {module}.{name}, and a checkpoint takes only numbers, text, "
                "containers and NumPy arrays; convert it in __getstate__ and __setstate__"
            )
        return super().find_class(module, name)


def save(reward: object) -> bytes:
    getstate = getattr(reward, "__getstate__", lambda: vars(reward))
    saved = pickle.dumps(getstate())
    if len(saved) > _MOST_BYTES:
        raise EnvError(f"its state has {len(saved):,} bytes; a checkpoint takes {_MOST_BYTES:,}")
    _PlainUnpickler(io.BytesIO(saved)).load()  # Now, and not when the run has to resume.
    return saved


def restore(reward: object, saved: bytes) -> None:
    state = _PlainUnpickler(io.BytesIO(saved)).load()
    if hasattr(reward, "__setstate__"):
        reward.__setstate__(state)
    else:
        vars(reward).update(state or {})
