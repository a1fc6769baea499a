// Rotatable clouds. The canvases of a gallery share one camera.
'use strict';

const START = {
  heading: Number(document.body.dataset.heading),
  elevation: Number(document.body.dataset.elevation),
};

// Six bytes a point: x, y and z within the unit ball, then red, green, blue.
function readCloud(canvas) {
  const bytes = Uint8Array.from(
    atob(canvas.dataset.points), (letter) => letter.charCodeAt(0));
  const points = [];
  for (let i = 0; i < bytes.length; i += 6) {
    points.push({
      place: Array.from(bytes.subarray(i, i + 3), (byte) => byte / 127.5 - 1),
      colour: Array.from(bytes.subarray(i + 3, i + 6)),
    });
  }
  return { canvas, points, floor: Number(canvas.dataset.floor) };
}

// Gives right, up and towards the camera.
function project([x, y, z], { heading, elevation }) {
  const right = x * Math.cos(heading) - y * Math.sin(heading);
  const away = x * Math.sin(heading) + y * Math.cos(heading);
  const cos = Math.cos(elevation), sin = Math.sin(elevation);
  return [right, z * cos + away * sin, z * sin - away * cos];
}

function draw({ canvas, points, floor }, camera) {
  const size = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.width = canvas.height = size;
  const pen = canvas.getContext('2d');
  pen.setTransform(size / 2.3, 0, 0, -size / 2.3, size / 2, size / 2);

  pen.fillStyle = '#eef1f5';
  pen.ellipse(0, floor * Math.cos(camera.elevation), 0.75,
    0.75 * Math.abs(Math.sin(camera.elevation)), 0, 0, 2 * Math.PI);
  pen.fill();

  const radius = Math.min(0.036, 0.115 / points.length ** 0.275);
  const seen = points.map(
    ({ place, colour }) => [...project(place, camera), colour]);
  for (const [right, up, near, colour] of seen.sort((a, b) => a[2] - b[2])) {
    const haze = 0.2 * (1 - near);
    pen.fillStyle = `rgb(${colour.map((c) => (c + (255 - c) * haze) | 0)})`;
    pen.beginPath();
    pen.arc(right, up, radius, 0, 2 * Math.PI);
    pen.fill();
  }
}

function animate(gallery) {
  const clouds = Array.from(gallery.querySelectorAll('canvas'), readCloud);
  const camera = { ...START };
  let frame = 0, pointer = null;

  function turn(right, down) {
    camera.heading += right;
    camera.elevation = Math.max(
      -Math.PI / 2, Math.min(Math.PI / 2, camera.elevation + down));
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(
      () => clouds.forEach((cloud) => draw(cloud, camera)));
  }

  for (const { canvas } of clouds) {
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointer = event;
    };
    canvas.onpointermove = (event) => {
      if (!pointer) return;
      turn((event.clientX - pointer.clientX) / 80,
        (event.clientY - pointer.clientY) / 80);
      pointer = event;
    };
    canvas.onpointerup = canvas.onpointercancel = () => { pointer = null; };
    canvas.ondblclick = () => {
      Object.assign(camera, START);
      turn(0, 0);
    };
  }
  gallery.onkeydown = (event) => {
    const step = {
      ArrowLeft: [-0.2, 0], ArrowRight: [0.2, 0],
      ArrowUp: [0, -0.2], ArrowDown: [0, 0.2],
    }[event.key];
    if (!step) return;
    event.preventDefault();
    turn(...step);
  };
  addEventListener('resize', () => turn(0, 0));
  clouds.forEach((cloud) => draw(cloud, camera));
}

document.querySelectorAll('.gallery').forEach(animate);
