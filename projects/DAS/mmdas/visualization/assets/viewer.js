// Clouds on canvases, which both pages draw.

function bytesOf(text) {
  return Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
}

// Points are three 16-bit numbers in the unit ball. Without colours, they are
// coloured by height.
function readCloud(points, colours, floor) {
  const xyz = Float32Array.from(
    new Uint16Array(bytesOf(points).buffer), (x) => x / 32767.5 - 1);
  const heights = xyz.filter((_, i) => i % 3 === 2);
  const low = Math.min(...heights), high = Math.max(...heights);
  const { scale } = CAMERA;
  const rgb = colours ? bytesOf(colours) : Uint8Array.from(xyz, (_, i) => {
    const at = (heights[i / 3 | 0] - low) / (high - low || 1) *
      (scale.length - 1.001);
    const [from, to] = [scale[at | 0][i % 3], scale[(at | 0) + 1][i % 3]];
    return from + (to - from) * (at % 1);
  });
  return { xyz, rgb, floor: floor ?? low };
}

function draw(canvas, { xyz, rgb, floor }, camera = CAMERA) {
  const { heading, elevation, zoom = 1 } = camera;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map(
    (length) => Math.round((length || 200) * devicePixelRatio));
  Object.assign(canvas, { width, height });
  const pen = canvas.getContext('2d');
  const unit = zoom * Math.min(width, height) / 2.15;
  pen.setTransform(unit, 0, 0, -unit, width / 2, height / 2);
  const cos = Math.cos(elevation), sin = Math.sin(elevation);
  pen.fillStyle = '#8894a822';
  pen.ellipse(0, floor * cos, 0.75, 0.75 * Math.abs(sin), 0, 0, 2 * Math.PI);
  pen.fill();

  const seen = Array.from({ length: xyz.length / 3 }, (_, i) => {
    const [x, y, z] = xyz.subarray(3 * i);
    const away = x * Math.sin(heading) + y * Math.cos(heading);
    // Pure red marks points, which are then larger and never hidden.
    const marked = rgb[3 * i + 1] + rgb[3 * i + 2] === 0;
    return [x * Math.cos(heading) - y * Math.sin(heading),
      z * cos + away * sin, z * sin - away * cos, 3 * i, marked];
  }).sort((a, b) => a[4] - b[4] || a[2] - b[2]);
  const pixel = devicePixelRatio / unit;
  const radius = Math.max(pixel,
    Math.min(0.036, 0.36 / seen.length ** 0.45, 5 * pixel));
  for (const [right, up, near, at, marked] of seen) {
    const haze = 0.2 * (1 - near);
    pen.fillStyle = `rgb(${
      rgb.slice(at, at + 3).map((c) => c + (200 - c) * haze)})`;
    pen.beginPath();
    pen.arc(right, up, radius * (marked ? 1.3 : 1), 0, 2 * Math.PI);
    pen.fill();
  }
}

// Lets a canvas be turned and zoomed. Gives what shows a cloud in it, and what
// zooms it.
function turnable(canvas) {
  let cloud, camera, pointer, frame;

  function move(right, down, closer = 1) {
    if (!cloud) return;
    camera.heading += right;
    camera.elevation = Math.max(
      -Math.PI / 2, Math.min(Math.PI / 2, camera.elevation + down));
    camera.zoom = Math.max(0.5, Math.min(12, camera.zoom * closer));
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => draw(canvas, cloud, camera));
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointer = event;
  };
  canvas.onpointermove = (event) => {
    if (!pointer) return;
    move((event.clientX - pointer.clientX) / 120,
      (event.clientY - pointer.clientY) / 120);
    pointer = event;
  };
  canvas.onpointerup = canvas.onpointercancel = () => { pointer = null; };
  canvas.onwheel = (event) => {
    event.preventDefault();
    move(0, 0, event.deltaY < 0 ? 1.15 : 0.87);
  };
  canvas.onkeydown = (event) => {
    const step = {
      ArrowLeft: [-0.2, 0], ArrowRight: [0.2, 0], ArrowUp: [0, -0.2],
      ArrowDown: [0, 0.2], '+': [0, 0, 1.3], '-': [0, 0, 0.77],
    }[event.key];
    if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(...step);
  };
  addEventListener('resize', () => move(0, 0));
  return {
    show(next) {
      cloud = next;
      camera = { ...CAMERA, zoom: 1 };
      draw(canvas, cloud, camera);
    },
    zoom: (factor) => move(0, 0, factor),
  };
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
