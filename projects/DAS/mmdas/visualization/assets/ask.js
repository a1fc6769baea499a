// One question at a time. The browser keeps the answers over a reload.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const large = turnable(document.querySelector('.turned'));
const KEY = `mmdas-${data.key}`, NOT_SURE = '?', UNKNOWN = 'unknown';
const answers = JSON.parse(localStorage.getItem(KEY)) ?? data.rows.map(() => '');
let current = Math.max(0, answers.indexOf('')), keys;

function answer(label) {
  answers[current] = label;
  localStorage.setItem(KEY, JSON.stringify(answers));
  const next = answers.indexOf('', current);
  show(next >= 0 ? next : answers.includes('') ? answers.indexOf('') : current);
}

function choice(label, text, key) {
  const button = element('button', {
    onclick: () => answer(label), ariaPressed: answers[current] === label,
  }, text, ...key ? [' ', element('kbd', {}, key.toUpperCase())] : []);
  if (key) keys[key] = button;
  return button;
}

function show(index) {
  current = index;
  keys = { p: byId('back'), n: byId('on') };
  const done = answers.filter(Boolean).length;
  byId('progress').textContent =
    `question ${index + 1} of ${answers.length}, ${done} answered`;
  byId('file').textContent = data.rows[index][0];
  byId('done').hidden = done < answers.length;
  byId('back').disabled = !index;
  byId('on').disabled = index + 1 === answers.length;
  large.show(readCloud(...data.shapes[index]));

  const likely = data.likely[index].map((label) => data.classes[label]);
  byId('likely').replaceChildren();
  data.likely[index].forEach((label, rank) => {
    const examples = data.examples[label];
    const canvases = examples.map(() => element('canvas', {}));
    byId('likely').append(element('div', { className: 'option' },
      choice(likely[rank], `${likely[rank]} (${data.chances[index][rank]}%)`,
        `${rank + 1}`), ...canvases));
    canvases.forEach((canvas, i) => draw(canvas, readCloud(...examples[i])));
  });
  const others = [...new Set([...data.classes, ...answers])].filter(
    (name) => ![...likely, '', NOT_SURE, UNKNOWN].includes(name));
  byId('others').replaceChildren(
    choice(NOT_SURE, 'Not sure', 's'), choice(UNKNOWN, 'None of these', '0'),
    ...others.map((name, i) => {
      const number = likely.length + i + 1;
      return choice(name, name, number < 10 ? `${number}` : '');
    }));
}

function save() {
  const column = data.columns.indexOf('label');
  // A spreadsheet would run a name that starts like a formula.
  const rows = data.rows.map((row, i) =>
    row.with(column, answers[i].replace(/^[=+\-@\t\r]/, "'$&")));
  const text = [data.columns, ...rows].map((row) => row.map(
    (cell) => /[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell,
  ).join(',') + '\n').join('');
  element('a', {
    href: URL.createObjectURL(new Blob([text], { type: 'text/csv' })),
    download: data.name,
  }).click();
}

byId('back').onclick = () => show(current - 1);
byId('on').onclick = () => show(current + 1);
byId('save').onclick = save;
document.querySelector('form').onsubmit = (event) => {
  event.preventDefault();
  const { fresh } = event.target.elements, name = fresh.value.trim();
  fresh.value = '';
  fresh.blur();
  if (name) answer(name);
};
addEventListener('keydown', (event) => {
  if (event.target.matches('input') || event.altKey || event.ctrlKey ||
    event.metaKey || event.repeat) return;
  keys[event.key.toLowerCase()]?.click();
});
show(current);
