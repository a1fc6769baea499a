"""Follow the manual: its links, commands and snippets, page by page.

Commands run as they are written, with options added that make them short.
"""
import functools
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mmdas import apis
from mmdas.apis import estimator
from mmdas_command import main
from tests.common import (
    ROOT,
    TINY,
    save,
    shape,
    tabletop,
    tiny_adapt,
    words,
    write_pointda,
)
from tests.scenes import QUICK, write_regions
from tests.writers import write_ply
from tools.answer import answer

PAGES = [ROOT / 'README.md', ROOT / 'projects/DAS/README.md',
         *sorted(ROOT.glob('docs/*.md')), *sorted(ROOT.glob('configs/*/*.md'))]
each_page = pytest.mark.parametrize(
    'page', PAGES, ids=lambda path: str(path.relative_to(ROOT)))
BLOCK = re.compile(r'^```(\w*)\n(.*?)^```', re.M | re.S)
SHORT = ['--preset', 'small', '--epochs', '2']
# At the published size, PointDAN picks 64 of each cloud's points as nodes.
FULL_WIDTH = TINY | {key: 64 for key in TINY if key.endswith('num_points')}
# Lines that cannot run here, and why or what checks them instead.
ELSEWHERE = {
    r'source |pip ': 'they are how this environment was made',
    r'mmdas data download': 'test_download.py, from a local server',
    r'tools/\w+\.sh': 'test_tools.py runs the launchers',
    r'torchrun ': 'test_scenes.py shares tiles among processes',
    r'sbatch ': 'test_tools.py runs the script, with no cluster',
    r'python (-m pytest|'
    r'tools/(benchmark|latency|pack|scene_speed|versus)\.py)':
    'they are tools',
    r'.* (DATA|stress)\b': 'they need the real shapes',
}


@pytest.fixture(scope='module')
def template(tmp_path_factory):
    """A folder with every file that the manual takes for granted."""
    root = tmp_path_factory.mktemp('manual')
    for kind in (1, 2, 5):
        for i in range(12):
            save(root / f'cad/class{kind}/{i}.npy', shape(kind, i))
            save(root / f'scans/class{kind}/{i}.xyz', shape(kind, 50 + i))
    save(root / 'new-scans/0.npy', shape(1, 98))
    save(root / 'new-scans/1.npy', shape(2, 99))
    (root / 'one-more.ply').write_text(
        'ply\nformat ascii 1.0\nelement vertex 200\n' +
        ''.join(f'property float {axis}\n' for axis in 'xyz') +
        'end_header\n' + (root / 'scans/class1/0.xyz').read_text())
    write_ply(root / 'table.ply', tabletop([shape(1), shape(2)])[0])
    shutil.copytree(root / 'scans', root / 'labelled-scans')
    shutil.copytree(write_regions(root)[1], root / 'checked')
    (root / 'parts.csv').write_text('class1/0,bolt\nclass2/0,nut\n')
    (root / 'classes.yaml').write_text('source: {screw: [bolt]}')
    (root / 'mine.py').write_text("extends = 'spl'\n")
    write_pointda(root / 'data/PointDA_data')
    tiny_adapt(root / 'cad', root / 'scans', root / 'RUN',
               {'train_dataloader.sampler.clouds_per_epoch': 120})
    shutil.copy(root / 'RUN/model.pth', root)
    return root


def run_command(line):
    argv = shlex.split(line, comments=True)
    while '=' in argv[0]:  # A variable that matters only on a GPU.
        del argv[0]
    if argv[0] == 'make':
        subprocess.run(['make', '-n', '-C', ROOT, *argv[1:]], check=True,
                       capture_output=True)
        return
    if any(re.match(pattern, line) for pattern in ELSEWHERE):
        assert all((ROOT / word).exists() for word in argv
                   if word.startswith(('tools/', 'configs/', 'tests/')))
        return
    if argv[0] == 'python':
        if not (tool := re.fullmatch(r'tools/(train|test)\.py', argv[1])):
            subprocess.run([sys.executable, *argv[1:]], check=True)
            return
        argv[:2] = 'mmdas', tool[1]
    assert argv.pop(0) == 'mmdas', f'Nothing here can run: {line}'
    if 'classified/' in argv:
        argv += SHORT + words(QUICK)
    elif '--from' in argv:
        argv += SHORT[2:]
    elif argv[0] == 'train':  # A preset would rename its folder.
        argv += SHORT[2:] + words(FULL_WIDTH)
    elif argv[0] == 'adapt':
        argv += SHORT + words(TINY)
    elif argv[0] == 'compare':  # This builds and checks each run's config.
        argv += [*SHORT, '--seeds', '0', '--jobs', '0']
        argv += ['--methods', 'das'] * ('--methods' not in argv)
    main(argv)
    if argv[0] == 'ask':  # The reader would answer now.
        answer(Path(argv[1]), Path(argv[-1]))


@each_page
def test_a_page_s_commands_and_snippets_run(page, template, tmp_path,
                                            monkeypatch):
    monkeypatch.chdir(shutil.copytree(template, tmp_path / 'work'))
    for name in ('configs', 'tools'):
        (tmp_path / 'work' / name).symlink_to(ROOT / name)
    text = page.read_text()
    if re.search(r'work_dirs(/run/|\n)', text):  # It speaks of an earlier run.
        shutil.copytree('RUN', 'work_dirs/run')
    monkeypatch.syspath_prepend(tmp_path / 'work')
    monkeypatch.setattr(apis, 'adapt', functools.partial(
        apis.adapt, preset='small', epochs=2, source_up='z', cfg_options=TINY))
    monkeypatch.setattr(estimator, 'adapt', lambda *paths, **options: (
        apis.adapt(*paths, method=options['method'])))
    for language, code in BLOCK.findall(text):
        if language == 'bash':
            for line in code.splitlines():
                run_command(line)
        elif name := re.match(r'# (\w+\.(py|yaml))\n', code):
            (tmp_path / 'work' / name[1]).write_text(code)
        elif language == 'python':
            exec(compile(code, page.name, 'exec'), {})


def anchors(page):
    titles = re.findall(r'^#+ (.*)', BLOCK.sub('', page.read_text()), re.M)
    return {re.sub(r'[^\w -]', '', title).lower().replace(' ', '-')
            for title in titles}


@each_page
def test_a_page_s_links_lead_somewhere(page):
    broken = [
        f'{path}#{anchor}' for path, anchor in re.findall(
            r'\]\((?!http)([^)#]*)#?([^)]*)\)', page.read_text())
        if not (target := page.parent / path if path else page).exists()
        or anchor and anchor not in anchors(target)
    ]
    assert not broken


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in ROOT.glob('docs/*.md')
            if f'(docs/{page.name})' not in readme] == []
