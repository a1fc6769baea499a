"""Model files are read without torch's unpickler. All files are harmless."""
import io
import pickle
import zipfile
from collections import Counter
from pathlib import Path

import pytest
import torch

from mmdas.engine.migration import FORMAT_VERSION
from mmdas.engine.model_file import read_model_file
from mmdas.engine.safe_load import safe_load
from mmdas.errors import MMDASError

FIXTURES = Path(__file__).parents[1] / 'fixtures/format-1'
META = dict(format_version=FORMAT_VERSION)


def assert_identical(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, torch.Tensor):
        assert torch.equal(actual, expected)
        assert [actual.dtype, actual.stride(), actual.requires_grad] == [
            expected.dtype, expected.stride(), expected.requires_grad]
    elif isinstance(expected, dict):
        assert_identical(list(actual.items()), list(expected.items()))
        assert (getattr(actual, '_metadata', None) ==
                getattr(expected, '_metadata', None))
    elif isinstance(expected, list | tuple):
        for pair in zip(actual, expected, strict=True):
            assert_identical(*pair)
    else:
        assert actual == expected


def rewritten(path, changes, compression=zipfile.ZIP_STORED):
    """Copy the fixture model with other records, and right checksums."""
    with (zipfile.ZipFile(FIXTURES / 'model.pth') as old,
          zipfile.ZipFile(path, 'w', compression) as new):
        for name in old.namelist():
            new.writestr(name, changes.get(name.partition('/')[2],
                                           old.read(name)))
    return path


class Claim:
    """Pickles as a tensor of any layout over four stored floats."""

    def __init__(self, size=(4, ), stride=(1, ), offset=0, count=4, items=()):
        self.storage = ('storage', torch.FloatStorage, '0', 'cpu', count)
        self.layout, self.items = (offset, size, stride), items

    def __reduce__(self):
        return (torch._utils._rebuild_tensor_v2,
                (self.storage, *self.layout, False, {}), None, None,
                iter(self.items))

    def write(self, path):
        buffer = io.BytesIO()
        pickler = pickle.Pickler(buffer, 2)
        pickler.persistent_id = lambda x: x if x is self.storage else None
        pickler.dump(dict(meta=META, x=self))
        return rewritten(path, {'data.pkl': buffer.getvalue(),
                                'data/0': torch.arange(4.).numpy().tobytes()})


@pytest.mark.parametrize('name', ['model.pth', 'epoch_2.pth'])
def test_released_files_load_as_in_torch_without_it(name, monkeypatch):
    expected = torch.load(FIXTURES / name, weights_only=True)
    monkeypatch.delattr(torch, 'load')
    assert_identical(safe_load(FIXTURES / name), expected)


def test_all_that_a_checkpoint_may_hold_loads_as_in_torch(tmp_path):
    model = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.randn(5, 3)).sin().sum().backward()
    optimizer.step()
    x = torch.randn(4, 6) * 50
    torch.save(dict(
        meta=META, state_dict=model.state_dict(),
        optimizer=optimizer.state_dict(),
        types=[x.to(getattr(torch, name)) for name in (
            'bfloat16', 'float16', 'float64', 'int8', 'int16', 'int32',
            'int64', 'uint8', 'bool')],
        views=[x, x.T, x[1:, ::2], x[3, 5], x[4:], x[:1].expand(9, -1)],
        empty=[torch.empty(0), torch.empty(3, 0, dtype=torch.int64)],
        learning=torch.ones(2, requires_grad=True),
        plain=[None, True, 2**70, 1e-3, 'é', (1, ()), {3}, Counter([8, 8])],
    ), path := tmp_path / 'all.pth')
    loaded = read_model_file(path)
    assert_identical(loaded, torch.load(path, weights_only=False))
    loaded['views'][0].zero_()
    assert not loaded['views'][1].any()


def test_one_flipped_bit_in_a_weight_is_noticed(tmp_path):
    torch.save(dict(meta=META, x=torch.full((9, ), 1.5)), tmp_path / 'm.pth')
    data = bytearray((tmp_path / 'm.pth').read_bytes())
    data[data.index(torch.full((9, ), 1.5).numpy().tobytes())] ^= 1
    (tmp_path / 'm.pth').write_bytes(data)
    with pytest.raises(MMDASError, match='m.pth .*damaged.*CRC'):
        read_model_file(tmp_path / 'm.pth')


@pytest.mark.parametrize('claim, reason', [
    (Claim(count=5), 'not the 5 values'),
    (Claim(size=(5, )), 'reaches past'),
    (Claim(offset=1), 'reaches past'),
    (Claim(size=(2, 2), stride=(3, 1)), 'reaches past'),
    (Claim(size=(1 << 40, ), stride=(0, )), 'reaches past'),
    (Claim(offset=3, stride=(-1, )), 'impossible'),
    (Claim(items=[(0, 7.0)]), 'item assignment'),
])
def test_a_tensor_must_lie_within_its_bytes(claim, reason, tmp_path):
    assert read_model_file(Claim().write(tmp_path / 'm'))['x'][3] == 3
    with pytest.raises(MMDASError, match=reason):
        read_model_file(claim.write(tmp_path / 'm'))


def test_a_file_may_be_compressed_but_not_balloon(tmp_path):
    path = rewritten(tmp_path / 'm', {}, zipfile.ZIP_DEFLATED)
    assert_identical(read_model_file(path),
                     read_model_file(FIXTURES / 'model.pth'))
    rewritten(path, {'data/0': bytes(1 << 22)}, zipfile.ZIP_DEFLATED)
    with pytest.raises(MMDASError, match='far more than its size'):
        read_model_file(path)


def nested(depth):
    return [nested(depth - 1)] * 10 if depth else []


@pytest.mark.parametrize('data, reason', [
    (pickle.dumps(dict(meta=META, x=Path('a')), 2), 'holds a pathlib'),
    (pickle.dumps(dict(meta=META, x=nested(9)), 2), 'repeats its values'),
    (b'\x80\x02}r\x00\x00\x10\x00.', 'numbers more values'),
], ids=['object', 'shared-lists', 'memo'])
def test_a_pickle_holds_plain_values_in_proportion(data, reason, tmp_path):
    with pytest.raises(MMDASError, match=reason):
        read_model_file(rewritten(tmp_path / 'm', {'data.pkl': data}))
