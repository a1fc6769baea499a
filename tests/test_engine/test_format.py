"""Files of format version 1, which every later release must open.

Never remake the fixtures. They come from a tiny run on synthetic shapes:
`train()` below, stopped after two of its three epochs for the checkpoint.
`das-plus/` is the same with that method, and has the config that it saved.
"""
import json
import shutil
from pathlib import Path

import pytest

from mmdas.apis import CloudInferencer, adapt
from tests.common import SELECT_ALL, changed, shape, tiny_adapt, weights

FIXTURES = Path(__file__).parents[1] / 'fixtures/format-1'


def train(domains, folder, **kwargs):
    options = SELECT_ALL | {
        'model.backbone.gf_channels': [[4], [4]],
        'model.backbone.fa_channels': [8],
        'model.backbone.adapter_channels': 2,
        'model.head.channels': [8],
        'stages.phase1.epochs': 1,
        'stages.phase2.epochs': [2],
    }
    return tiny_adapt(*domains, folder, options, method='dacs', epochs=None,
                      **kwargs)


@pytest.mark.parametrize('folder', [FIXTURES, FIXTURES / 'das-plus'])
@pytest.mark.parametrize('name', ['model.pth', 'epoch_2.pth'])
def test_it_still_gives_the_same_answers(folder, name):
    expected = json.loads((folder / 'scores.json').read_text())[name]
    answer, = CloudInferencer(folder / name)(shape(2))['predictions']
    assert answer['scores'] == pytest.approx(expected, abs=1e-5)


def test_the_checkpoint_still_resumes(domains, tmp_path):
    shutil.copy(FIXTURES / 'epoch_2.pth', tmp_path)
    result = train(domains, tmp_path, resume=True)
    assert [epoch for epoch, _ in result['curves']['loss']] == [1, 2, 3]
    keys = changed(weights(FIXTURES / 'epoch_2.pth'),
                   weights(tmp_path / 'model.pth'))
    assert keys and all('.adapters.' in key for key in keys)


def test_a_run_resumes_with_the_recipe_that_began_it(domains, tmp_path):
    shutil.copy(FIXTURES / 'das-plus/epoch_2.pth', tmp_path)
    (tmp_path / 'config.py').write_text(
        (FIXTURES / 'das-plus/config.txt').read_text().replace(
            'TASK', str(domains[0].parent)))
    result = adapt(*domains, work_dir=tmp_path, resume=True, preset='small')
    assert [epoch for epoch, _ in result['curves']['loss']] == [1, 2, 3]
    assert CloudInferencer(tmp_path / 'model.pth').model.align
