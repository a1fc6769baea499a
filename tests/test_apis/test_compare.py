import csv
import json
import sys

import pytest

from mmdas.apis.compare import Plan, make_plan, records
from mmdas.apis.compare.plan import Cell, plan_files
from mmdas.apis.compare.tables import place_tables, write_tables
from mmdas_command import main
from tests.common import ROOT, TINY, words


def record(accuracy, **per_class):
    return dict(metrics={'accuracy/top1': accuracy}, per_class=per_class,
                wall_time=90, device='CPU', code='x')


def test_tables_hold_mean_and_sem_and_keep_published_figures_apart(tmp_path):
    plan = Plan('t', {'a→b': {}, 'b→a': {}}, {'=m|1_': {}, 'half': {}},
                published={'=m|1_': [1, 2, 1.5]}, departures={'=m|1_': 'ours'})
    runs = {
        Cell('=m|1_', pair, seed): record(base + step * seed, cup=10 * seed)
        for pair, base, step in [('a→b', 70, 3), ('b→a', 80, 1)]
        for seed in range(3)
    } | {
        Cell('half', 'a→b', 0): record(50)
    }
    write_tables(tmp_path / 't', plan, 'small', runs)
    text = (tmp_path / 't.md').read_text()
    # The standard deviations are 3, 1 and 2, over three seeds.
    assert r'=m\|1\_ | 73.0 ± 1.7 | 81.0 ± 0.6 | 77.0 ± 1.2 | 3 | 1.5' in text
    assert r'| =m\|1\_ (published) | 1.0 | 2.0 | 1.5 |' in text
    assert '| half | 50.0 | – | – | 0–1 | 1.5 |' in text
    assert r'| =m\|1\_ | 10.0 ± 5.8 |' in text and ': ours' in text
    assert text.count('small preset') == 3
    assert r'=m|1\_ & 73.0 $\pm$ 1.7 &' in (tmp_path / 't.tex').read_text()
    with open(tmp_path / 't.csv') as file:
        assert list(
            csv.reader(file))[1][1:] == ["'=m|1_", 'a→b', '73.0', '1.7']


@pytest.mark.parametrize('name', plan_files())
def test_each_row_of_a_shipped_plan_is_a_different_run(name):
    plan = make_plan(name)
    plan.pairs = dict(p=dict(config='mlsp/pointsegda_mit2faust.py' if name in (
        'bodies', 'pointsegda') else 'das/pointda_m2s.py'))
    base = {}
    for title, row in plan.rows.items():
        data = [row.pop(key, None) for key in ('adapt', 'by_pair')]
        cfg = plan.config(Cell(title, 'p', 0), 'small', None, None, {})
        base[repr((cfg.model, cfg.stages, data))] = title
    assert len(base) == len(plan.rows)


def test_a_sweep_multiplies_the_rows():
    plan = make_plan('pointda', methods=['das'], seeds=[4],
                     sweep={'a.b': [1, 2], 'c': 'x'})
    assert plan.rows['das, a.b=2, c=x'] == dict(
        method='das', seeds=[4], options={'a.b': 2, 'c': 'x'})
    assert len(list(plan.cells())) == 2 * 6


def test_other_runs_and_users_edits_keep_their_records_and_tables(tmp_path):
    path, cell = tmp_path / 't.jsonl', Cell('a', 'p', 0)
    for config in ('short', 'long'):
        records.add_record(path, cell, dict(config=config, code='x'),
                           dict.fromkeys(records._KEPT) | record(len(config)))
    short, long = records.read_records(path)
    assert (short['config'], long['config']) == ('short', 'long')

    def write(**runs):
        plan = Plan('t', {'p': {}}, dict.fromkeys(runs, {}))
        runs = {Cell(row, 'p', 0): run for row, run in runs.items()}
        stem = place_tables(tmp_path / 't', plan, 'small', runs, {
            (*cell, run['config']) for cell, run in runs.items()})
        write_tables(stem, plan, 'small', runs)
        return stem.name

    assert write(a=short) == write(a=short, b=short) == 't'
    assert write(b=short) == 't-2'
    assert write(a=long, b=long) == 't-3'
    (tmp_path / 't.md').write_text('with my remarks')
    assert write(a=short, b=short) == 't-2'
    assert (tmp_path / 't.md').read_text() == 'with my remarks'


def test_comments_and_layout_are_not_code(tmp_path):
    def statements(text):
        (tmp_path / 'a.py').write_text(text)
        return records._statements(tmp_path / 'a.py')

    assert (statements('def f():\n  """Doc."""\n  return (1 +\n 2)  # Why.') ==
            statements('def f(): return 1 + 2') !=
            statements('def f(): return 1 + 3'))


def documented_method(folder):
    """Save the files that the manual's page on adding a method shows."""
    page = (ROOT / 'docs/new-method.md').read_text()
    blocks = [part.split('```')[0] for part in page.split('```python\n')[1:3]]
    assert sum(block.count('\n') for block in blocks) < 40
    for block in blocks:
        (folder / block.splitlines()[0].removeprefix('# ')).write_text(block)


def test_compare_runs_skips_and_survives(domains, tmp_path, monkeypatch,
                                         capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, 'path', list(sys.path))
    documented_method(tmp_path)
    (tmp_path / 'broken.py').write_text(
        "_base_ = ['./noise.py']\n"
        "stages = dict(phase1=dict(objectives=dict(typo=1)))"
    )

    def compare(methods, *extra):
        main(['compare', '--pair', *map(str, domains), '--methods', methods,
              '--preset', 'small', '--epochs', '1', '--source-up', 'z',
              '--target-up', 'z', '--work-dir', 'runs', *extra, *words(TINY)])
        return capsys.readouterr().out

    with pytest.raises(SystemExit, match='2 run.* failed'):
        compare('broken.py,nonesuch,noise.py')
    out = capsys.readouterr().out
    assert 'FAILED broken.py' in out and "no method 'nonesuch'" in out
    result = json.loads(
        next(tmp_path.glob('runs/small/noise*/result.json')).read_text())
    assert 'loss_noise' in result['curves']
    row = f'| noise.py | {result["metrics"]["accuracy/top1"]:.1f} |'
    assert row in (tmp_path / 'runs/compare-small.md').read_text()

    assert '1 run(s) are finished and 0 are to do' in compare('noise.py')
    assert '0 run(s) are finished' in compare('noise.py', '--jobs', '0',
                                              '--epochs', '3')
    with open(tmp_path / 'noise_method.py', 'a') as module:
        module.write('changed = True\n')
    records._code_hash.cache_clear()
    assert '0 run(s) are finished' in compare('noise.py', '--jobs', '0')
    assert row in compare('noise.py', '--jobs', '0', '--any-code')
