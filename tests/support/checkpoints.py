"""Reads a checkpoint.pt without torch: it is a zip of one pickle and the tensors' bytes."""

import array
import collections
import math
import pickle
import zipfile

_ARRAY_TYPES = {"FloatStorage": "f", "DoubleStorage": "d", "LongStorage": "q", "IntStorage": "i"}


class Checkpoint:
    def __init__(self, path):
        """Raises an error if the file is not whole."""
        with zipfile.ZipFile(path) as archive:
            modules = _Reader(archive).load()
        ((self.step,),) = modules["global_step"].values()
        self._policy = modules["Policy"]

    @property
    def is_finite(self):
        return all(math.isfinite(it) for tensor in self._policy.values() for it in tensor)

    def descends_from(self, earlier):
        """A little training hardly turns the weights. Fresh ones point in another direction."""
        ours, theirs = self._hidden_weights(), earlier._hidden_weights()
        if len(ours) != len(theirs):
            return False
        product = sum(a * b for a, b in zip(ours, theirs, strict=True))
        return product / (math.hypot(*ours) * math.hypot(*theirs)) > 0.8

    def _hidden_weights(self):
        names = [name for name in self._policy if "seq_layers" in name and name.endswith("weight")]
        return [weight for name in names for weight in self._policy[name]]


class _Reader(pickle.Unpickler):
    """Gives each tensor as a flat array."""

    def __init__(self, archive):
        (name,) = [it for it in archive.namelist() if it.endswith("/data.pkl")]
        super().__init__(archive.open(name))
        self._archive, self._folder = archive, name.removesuffix(".pkl")

    def find_class(self, module, name):
        known = {"OrderedDict": collections.OrderedDict, "_rebuild_tensor_v2": _tensor}
        return (known | _ARRAY_TYPES)[name]

    def persistent_load(self, storage):
        _, array_type, key, *_ = storage
        return array.array(array_type, self._archive.read(f"{self._folder}/{key}"))


def _tensor(storage, offset, shape, *_):
    return storage[offset : offset + math.prod(shape)]
