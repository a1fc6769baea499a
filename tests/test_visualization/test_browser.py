"""The report and the page of questions, used in Chromium as a person would."""
import csv
import json
import shutil

import numpy as np
import pytest

from mmdas import apis
from mmdas.datasets import Cloud
from mmdas.engine.prediction import Predictions
from mmdas.visualization.explorer import explorer
from mmdas.visualization.page import render_page
from tests.common import TINY, body, save, shape, write_h5
from tests.scenes import QUICK, write_regions

from .parts import load

pytestmark = pytest.mark.skipif(not shutil.which('chromium'),
                                reason='Chromium is not installed')
NAMES = ['chair', '=lamp <b>', 'a table with a very long name ' * 3 + 'too']
OPTIONS = dict(preset='small', epochs=2, cfg_options=TINY | dict(report=True))


@pytest.fixture(scope='module')
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which(
            'chromium'), args=['--disable-background-networking'])


@pytest.fixture
def visit(browser):
    faults = []

    def visit(path, **options):
        page = browser.new_context(offline=True, **options).new_page()
        page.on('pageerror', lambda error: faults.append(error))
        page.on('request', lambda request: request.url.startswith(
            ('file:', 'data:', 'blob:')) or faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield visit
    assert not faults


@pytest.fixture(scope='module')
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp('pages')
    for kind, name in zip((1, 2, 5), NAMES, strict=True):
        for i in range(8):
            save(root / f'cad/{name}/{i}.npy', shape(kind, i))
            for folder in (f'scans/{name}', 'loose'):
                save(root / f'{folder}/{kind}-{i}.npy', shape(
                    kind, 9 + i, 900))
    points, parts = zip(*map(body, range(4)), strict=True)
    write_h5(root / 'bodies.h5', points, parts)
    write_h5(root / 'many.h5', [shape(i, i) for i in range(100)],
             np.arange(100) // 2, [f'class {i} ' * 6 for i in range(50)])
    upright = dict(OPTIONS, source_up='z', target_up='z')
    apis.adapt(root / 'cad', root / 'scans', root / 'objects', **upright)
    apis.adapt(root / 'cad', root / 'scans', root / 'open', known=NAMES[:2],
               **upright)
    for name, domain in dict(parts='bodies.h5', many='many.h5').items():
        apis.adapt(root / domain, root / domain, root / name, **upright)
    apis.adapt_model(root / 'objects/model.pth', root / 'loose', root / 'from',
                     epochs=1, cfg_options={
                         'train_dataloader.sampler.clouds_per_epoch': 18})
    apis.adapt(*write_regions(root), root / 'scenes', preset='small', epochs=2,
               cfg_options=QUICK)
    return root


def painted(canvas):
    return canvas.evaluate("""canvas => canvas.getContext('2d')
        .getImageData(0, 0, canvas.width, canvas.height).data
        .filter((value, i) => i % 4 == 3 && value == 255).length""")


def listed(page):
    return [row.split('\t')
            for row in page.locator('#clouds tbody tr').all_inner_texts()]


@pytest.mark.parametrize('run, section', [
    ('objects', 'confusion_matrix'), ('open', 'unknown'), ('parts', 'parts'),
    ('scenes', 'tiles'), ('from', 'predicted_classes'), ('many', 'per_class')])
def test_a_report_reads_on_a_phone_in_the_dark_and_on_paper(runs, visit, run,
                                                            section):
    page = visit(runs / run / 'report.html', color_scheme='dark',
                 viewport=dict(width=390, height=800))
    assert page.locator('.verdict').bounding_box()['y'] < 200
    assert page.locator(f'#{section}').is_visible()
    assert not page.locator('#run').is_visible()
    page.click('summary')
    assert page.evaluate('document.documentElement.scrollWidth') == 390
    assert page.locator('.chart text').first.bounding_box()['height'] > 9
    assert painted(page.locator('.gallery canvas').first) > 50
    colour = 'getComputedStyle(document.body).color'
    on_screen = page.evaluate(colour)
    page.emulate_media(media='print')
    assert (on_screen, page.evaluate(colour)) == ('rgb(230, 234, 240)',
                                                  'rgb(31, 41, 55)')
    assert page.pdf().startswith(b'%PDF')


def test_a_count_in_the_matrix_leads_to_its_clouds(runs, visit):
    page = visit(runs / 'objects/report.html')
    with open(runs / 'objects/predictions.csv', newline='') as file:
        rows = list(csv.DictReader(file))
    cell = page.locator('.miss button').first
    cell.click()
    found = listed(page)
    _, said, truth, _ = found[0]
    expected = [row for row in rows if row['label'].lstrip("'") == said
                and row['file'].lstrip("'").startswith(f'{truth}/')]
    assert said != truth
    assert len(found) == len(expected) == int(cell.inner_text())
    confidences = [float(row[3][:-1]) for row in found]
    assert confidences == sorted(confidences, reverse=True)


def test_a_cloud_is_found_enlarged_and_turned_by_keys(runs, visit):
    page = visit(runs / 'from/report.html')
    page.fill('[name=search]', '5-3')
    assert [row[0] for row in listed(page)] == ['5-3.npy']
    page.click('#clouds tbody button')
    canvas = page.locator('dialog canvas')
    assert canvas.bounding_box()['height'] > 400
    before = painted(canvas)
    for key, moves in (('Control+ArrowLeft', False), ('ArrowLeft', True)):
        page.keyboard.press(key)
        page.evaluate('new Promise(requestAnimationFrame)')
        assert (painted(canvas) != before) == moves
    page.keyboard.press('Escape')
    assert not canvas.is_visible()


def test_a_hundred_thousand_clouds_fit_in_the_page(runs, visit, write_domain,
                                                   tmp_path):
    target = load(write_domain('scans', [0, 1], NAMES), NAMES)
    rng = np.random.default_rng(0)
    target.domain.dense = lambda _: Cloud(rng.random((500, 3)))
    target.cloud_name = lambda i: f'site 12/day 3/scan_{rng.integers(1e6)}.ply'
    many = Predictions(target, np.arange(100_000) % 2,
                       rng.dirichlet([1] * 3, 100_000), None)
    result = json.loads((runs / 'objects/result.json').read_text())
    (path := tmp_path / 'report.html').write_text(
        render_page(result, 'clouds', [explorer([many], NAMES)], []))
    assert path.stat().st_size < 12e6
    page = visit(path)
    assert '1 to 15 of 100,000' in page.inner_text('#clouds [role=status]')
    assert page.locator('#clouds tbody button').count() == 15


@pytest.mark.parametrize('run', ['objects', 'scenes'])
def test_questions_are_answered_kept_and_saved(runs, visit, tmp_path, run):
    table = apis.ask(runs / run, 5, tmp_path / 'ask.csv')
    page = visit(table.with_suffix('.html'),
                 viewport=dict(width=390, height=800))
    assert page.evaluate('document.documentElement.scrollWidth') == 390
    assert min(map(painted, page.locator('canvas').all())) > 20
    for key in '1s0':
        page.keyboard.press(key)
    page.reload()
    page.fill('[name=fresh]', '=new, "odd"')
    page.keyboard.press('Enter')
    assert 'question 5 of 5, 4 answered' in page.inner_text('#progress')
    with page.expect_download() as download:
        page.click('#save')
    with open(download.value.path(), newline='') as new, open(table) as old:
        saved, asked = list(csv.DictReader(new)), list(csv.DictReader(old))
    assert [row['label'] for row in saved] == [
        asked[0]['suggested'], '?', 'unknown', '\'=new, "odd"', '']
    assert [dict(row, label='') for row in saved] == asked
