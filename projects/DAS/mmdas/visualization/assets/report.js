// The report's galleries, its large view, and its table of clouds.

const dialog = document.querySelector('dialog');
const large = turnable(dialog.querySelector('canvas'));
const table = document.getElementById('clouds');
const data = table && JSON.parse(table.querySelector('script').textContent);

function enlarge(cloud, title, note) {
  dialog.querySelector('h2').textContent = title;
  dialog.querySelector('.note').textContent = note;
  dialog.showModal();
  large.show(cloud);
}

for (const button of dialog.querySelectorAll('[data-zoom]')) {
  button.onclick = () => large.zoom(Number(button.dataset.zoom));
}

for (const canvas of document.querySelectorAll('.gallery canvas')) {
  const { points, colours, floor } = canvas.dataset;
  const cloud = readCloud(points, colours, Number(floor));
  const [title, name] = Array.from(
    canvas.closest('figure').querySelectorAll('span'), (x) => x.textContent);
  new ResizeObserver(() => draw(canvas, cloud)).observe(canvas);
  canvas.parentElement.onclick = () => {
    // The table has a target cloud in more detail than the network took.
    const detail = data && !data.byPoint && /^(Target|Predicted)/.test(title) &&
      data.shapes[data.names.indexOf(name)];
    enlarge(detail ? readCloud(...detail) : cloud, title, name);
  };
}

function explore() {
  const PAGE = 15;
  const form = table.querySelector('form'), filters = form.elements;
  const named = (label) => data.classes[label] ?? '';
  const columns = [
    ['File', data.names, String],
    ...data.byPoint ? [['Mean IoU', data.iou, (x) => x < 0 ? '' : `${x}%`]] :
      [['Predicted', data.answers, named], ['Labelled', data.truth, named]],
    ['Confidence', data.confidence, (x) => `${(x / 10).toFixed(1)}%`],
  ].filter(([title, values]) => title === 'File' || values.some((x) => x >= 0));
  const folded = data.names.map((name) => name.toLowerCase());
  let rows, first, sorted = columns.length - 1, sign = 1;

  function row(i) {
    const [name, ...cells] = columns.map(([, values, text]) => text(values[i]));
    const note = cells.map((cell, k) => cell && `${columns[k + 1][0]}: ${cell}`)
      .filter(Boolean).join(' · ') +
      (data.iou?.[i] >= 0 ? ' · Wrong points are red.' : '');
    const file = !data.shapes[i] ? name : element('button', {
      className: 'plain link',
      onclick: () => enlarge(readCloud(...data.shapes[i]), name, note),
    }, name);
    const wrong = data.truth[i] >= 0 && data.truth[i] !== data.answers[i];
    return element('tr', { className: wrong ? 'wrong' : '' },
      ...[file, ...cells].map((cell) => element('td', {}, cell)));
  }

  function turnTo(start) {
    first = start;
    const last = Math.min(rows.length, first + PAGE);
    table.querySelector('tbody').replaceChildren(
      ...rows.slice(first, last).map(row));
    const pictured = Object.keys(data.shapes).length;
    const count = (x) => x.toLocaleString('en');
    table.querySelector('[role=status]').textContent = (!rows.length ?
      'No cloud fits.' :
      `${count(first + 1)} to ${count(last)} of ${count(rows.length)}.`) +
      (pictured < data.total ? ` This page has room for ${count(pictured)} ` +
        `of ${count(data.total)} shapes: mistakes and doubtful ones.` : '');
    document.getElementById('back').disabled = !first;
    document.getElementById('on').disabled = last === rows.length;
  }

  function refresh() {
    const search = filters.search.value.trim().toLowerCase();
    const [answer, truth] = [filters.answer?.value, filters.truth?.value];
    const [wrong, scored] = [filters.wrong?.checked, filters.scored?.checked];
    const values = columns[sorted][1];
    rows = Array.from(data.names.keys()).filter((i) =>
      folded[i].includes(search) && (!scored || i < data.scored) &&
      (!answer || data.answers[i] === Number(answer)) &&
      (!truth || data.truth[i] === Number(truth)) &&
      (!wrong || data.truth[i] >= 0 && data.truth[i] !== data.answers[i]),
    ).sort((a, b) => sign * ((values[a] > values[b]) - (values[a] < values[b])));
    table.querySelectorAll('th').forEach((heading, i) => {
      heading.ariaSort = i !== sorted ? 'none' :
        sign > 0 ? 'ascending' : 'descending';
    });
    turnTo(0);
  }

  table.querySelector('thead tr').append(...columns.map(([title], i) =>
    element('th', { scope: 'col' }, element('button', {
      className: 'plain',
      onclick() {
        [sorted, sign] = [i, i === sorted ? -sign : 1];
        refresh();
      },
    }, title))));
  for (const select of form.querySelectorAll('select')) {
    select.append(new Option('any', ''),
      ...data.classes.map((name, i) => new Option(name, i)));
  }
  if (filters.truth && !data.truth.some((x) => x >= 0)) {
    filters.truth.parentElement.hidden = true;
    filters.wrong.parentElement.hidden = true;
  }
  form.oninput = refresh;
  form.onsubmit = (event) => event.preventDefault();
  document.getElementById('back').onclick = () => turnTo(first - PAGE);
  document.getElementById('on').onclick = () => turnTo(first + PAGE);
  for (const cell of document.querySelectorAll('[data-truth]')) {
    cell.onclick = () => {
      form.reset();
      filters.truth.value = cell.dataset.truth;
      filters.answer.value = cell.dataset.answer;
      if (filters.scored) filters.scored.checked = true;
      [sorted, sign] = [columns.length - 1, -1];
      refresh();
      table.scrollIntoView();
      table.querySelector('tbody button')?.focus({ preventScroll: true });
    };
  }
  refresh();
}

if (table) explore();
