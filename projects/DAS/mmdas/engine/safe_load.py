"""Read what ``torch.save`` wrote, without trusting the file.

Before 2.10, ``torch.load(weights_only=True)`` lets a file corrupt memory
(CVE-2026-24747): its pickle can assign into live tensors, and claim more
elements than it stores. No version verifies the checksums. Here the pickle
only ever meets plain values, and tensors are made after it has ended.
"""
import io
import math
import pickle
import pickletools
import sys
import zipfile
from collections import Counter, OrderedDict
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..errors import MMDASError

_DTYPES = dict(
    BFloat16Storage=torch.bfloat16,
    BoolStorage=torch.bool,
    ByteStorage=torch.uint8,
    CharStorage=torch.int8,
    DoubleStorage=torch.float64,
    FloatStorage=torch.float32,
    HalfStorage=torch.float16,
    IntStorage=torch.int32,
    LongStorage=torch.int64,
    ShortStorage=torch.int16)
# What a file may unpack to. Weights hardly compress, and torch never tries.
_GROWTH, _ALLOWANCE = 10, 1 << 20


class _SavedTensor(NamedTuple):
    """What a pickle says of a tensor, not yet checked."""
    storage: Any
    offset: Any
    size: Any
    stride: Any
    requires_grad: Any
    hooks: Any


_MAKERS: dict[str, Any] = {
    '__builtin__.set': set,
    'collections.Counter': Counter,  # A step scheduler's milestones.
    'collections.OrderedDict': OrderedDict,
    'torch._utils._rebuild_tensor_v2': _SavedTensor,
}


class _Unpickler(pickle.Unpickler):

    def find_class(self, module: str, name: str) -> Any:
        if module == 'torch' and name in _DTYPES:
            return name
        if (maker := _MAKERS.get(f'{module}.{name}')) is None:
            raise ValueError(f'it holds a {module}.{name}, which is no '
                             'tensor or plain value')
        # Not the class itself, whose attributes a pickle could set.
        return lambda *args: maker(*args)

    def persistent_load(self, storage: Any) -> Any:
        return storage


def _read_records(file: BinaryIO, limit: int) -> dict[str, bytes]:
    """Read the archive's members by name, verifying every checksum."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        # zipfile puts no bound on what the other methods unpack at once.
        methods = {member.compress_type for member in members}
        if (sum(member.file_size for member in members) > limit
                or methods - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}):
            raise ValueError('it is compressed in a way that could unpack to '
                             'far more than its size')
        records = {}
        for member in members:
            with archive.open(member) as record:
                name = member.filename.partition('/')[2]
                records[name] = record.read(member.file_size + 1)
    return records


def _unpickle(data: bytes) -> Any:
    for opcode, argument, _ in pickletools.genops(data):
        # The unpickler allocates a table as long as the highest such number.
        if opcode.name.endswith('PUT') and int(argument or 0) > len(data):
            raise ValueError('it numbers more values than it holds')
    return _Unpickler(io.BytesIO(data)).load()


class _Builder:
    """Copy unpickled values, making tensors from the records on the way."""

    def __init__(self, records: dict[str, bytes], limit: int) -> None:
        self.records, self.limit = records, limit
        self.storages: dict[tuple, Tensor] = {}
        # Lists that share their items can spell out far more than they store.
        self.values_left = _GROWTH * len(records['data.pkl']) + _ALLOWANCE

    def build(self, value: Any) -> Any:
        self.values_left -= 1
        if self.values_left < 0:
            raise ValueError('it repeats its values beyond reason')
        if value is None or isinstance(value, int | float | str):
            return value
        if isinstance(value, _SavedTensor):
            return self._tensor(value)
        if isinstance(value, list | tuple | set):
            return type(value)(map(self.build, value))
        if not isinstance(value, dict):
            raise ValueError(f'it holds a {type(value).__name__}')
        copy: Any = type(value)()
        for key, item in dict.items(value):
            copy[self.build(key)] = self.build(item)
        if hasattr(value, '_metadata'):  # A state dict's module versions.
            copy._metadata = self.build(value._metadata)
        return copy

    def _storage(self, kind: str, key: str, count: int) -> Tensor:
        if (kind, key) not in self.storages:
            data, dtype = self.records.pop(f'data/{key}'), _DTYPES[kind]
            if type(count) is not int or count * dtype.itemsize != len(data):
                raise ValueError(f'its record {key} has {len(data)} bytes, '
                                 f'which are not the {count} values it claims')
            flat = self.storages[kind, key] = torch.empty(count, dtype=dtype)
            if count:
                flat.view(torch.uint8).numpy()[:] = np.frombuffer(data, 'u1')
        return self.storages[kind, key]

    def _tensor(self, saved: _SavedTensor) -> Tensor:
        _, kind, key, _, count = saved.storage
        flat = self._storage(kind, key, count)
        offset, size, stride = saved.offset, saved.size, saved.stride
        if not all(type(n) is int and 0 <= n < 2**48
                   for n in (offset, *size, *stride)):
            raise ValueError('a tensor has an impossible size or stride')
        last = offset + sum(
            (n - 1) * step for n, step in zip(size, stride, strict=True))
        if math.prod(size) > self.limit or all(size) and last >= len(flat):
            raise ValueError(f'a tensor of size {size} reaches past the '
                             f'{len(flat)} values stored for it')
        return flat.as_strided(size, stride, offset).detach().requires_grad_(
            saved.requires_grad)


def safe_load(path: str | Path) -> Any:
    """Load tensors, onto the CPU, and plain values, as ``torch.load`` would.

    Raises:
        MMDASError: If the file is cut, fails a checksum or holds anything
            else.
    """
    limit = _GROWTH * Path(path).stat().st_size + _ALLOWANCE
    with open(path, 'rb') as file:
        try:
            records = _read_records(file, limit)
            if records.get('byteorder', b'little').decode() != sys.byteorder:
                raise ValueError('it was saved with the other byte order')
            saved = _unpickle(records['data.pkl'])
            return _Builder(records, limit).build(saved)
        except Exception as error:
            raise MMDASError(
                f'{path} is not an MMDAS model, or is damaged ({error}). Copy '
                'it again, or give the model.pth that a finished run left in '
                'its work directory.') from error
