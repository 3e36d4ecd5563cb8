// Lines and captions on a canvas.
export const cornersOf = ([x1, y1, x2, y2]) => [
  [x1, y1],
  [x2, y1],
  [x2, y2],
  [x1, y2],
  [x1, y1],
];
export const centreOf = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];

// An empty canvas as sharp as the screen, and its pen.
export function cleared(canvas) {
  Object.assign(canvas, {
    width: canvas.clientWidth * devicePixelRatio,
    height: canvas.clientHeight * devicePixelRatio,
  });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(pen, { font: "600 12px system-ui, sans-serif", textBaseline: "middle" });
}

// Between a picture's pixels and the canvas that it is fitted into. Zoomed, it shows `centre`.
export function fitted(canvas, { width, height }, zoom = 1, centre = [width / 2, height / 2]) {
  const [room, size] = [
    [canvas.clientWidth, canvas.clientHeight],
    [width, height],
  ];
  const scale = zoom * Math.min(room[0] / width, room[1] / height);
  const origin = room.map((side, at) => {
    const spare = side - size[at] * scale;
    return spare >= 0 ? spare / 2 : Math.max(spare, Math.min(0, side / 2 - centre[at] * scale));
  });
  const pointed = ({ clientX, clientY }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [clientX - left, clientY - top].map((value, at) =>
      Math.max(0, Math.min(size[at], (value - origin[at]) / scale)),
    );
  };
  return { scale, pointed, onScreen: (values) => values.map((value, at) => origin[at % 2] + value * scale) };
}

export function stroke(pen, ink, width, points, dashed = false) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  for (const [strokeStyle, lineWidth] of [
    ["#0007", width + 2],
    [ink, width],
  ]) {
    pen.setLineDash(dashed && strokeStyle === ink ? [7, 5] : []);
    Object.assign(pen, { strokeStyle, lineWidth, lineJoin: "round" }).stroke();
  }
}

// Drawn last, each above its box, or lower where another is in the way.
export class Captions {
  constructor(pen, width) {
    Object.assign(this, { pen, width, placed: [] });
  }

  add(lines, [x, y], ink) {
    const width = Math.max(...lines.map((line) => this.pen.measureText(line).width)) + 10;
    const height = 16 * lines.length + 4;
    const left = Math.max(0, Math.min(x - 1, this.width - width));
    let top = Math.max(0, y - height);
    for (const other of [...this.placed].sort((a, b) => a.top - b.top)) {
      const beside = left >= other.left + other.width || other.left >= left + width;
      if (!beside && top < other.top + other.height && other.top < top + height) top = other.top + other.height + 1;
    }
    this.placed.push({ lines, ink, left, top, width, height });
  }

  draw() {
    const { pen } = this;
    for (const { lines, ink, left, top, width, height } of this.placed) {
      pen.fillStyle = ink;
      pen.beginPath();
      pen.roundRect(left, top, width, height, 4);
      pen.fill();
      pen.fillStyle = "#111";
      lines.forEach((line, at) => pen.fillText(line, left + 5, top + 11 + 16 * at));
    }
  }
}
