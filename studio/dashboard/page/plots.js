// The last ten seconds of the chosen channels.

import { $, make, offer, throttled } from "./dom.js";

const SECONDS = 10, MOST = 4, NAMED = 3, REDRAW_MS = 90, HALF_BUCKET = 0.025;
const LEFT = 40, BOTTOM = 16, TOP = 6;

export class Plots {
  wanted = [];
  #sizes = new Map();
  #channels = {};
  #charts = [];
  #time = [];
  #columns = {};

  constructor(changed) {
    $("#signals").addEventListener("change", ({ target: { value } }) => {
      const others = this.wanted.filter((path) => path !== value && path in this.#channels);
      this.wanted = (this.wanted.includes(value) ? others : [...others, value]).slice(-MOST);
      this.#build();
      changed();
    });
    new ResizeObserver(this.#draw).observe($("#charts"));
    matchMedia("(prefers-color-scheme: light)").addEventListener("change", () => this.#build());
  }

  /** Pairs of a channel and a size that its axis always covers. */
  declare(plots) {
    this.#sizes = new Map(plots);
    this.wanted = [...this.#sizes.keys()].slice(-MOST);
    this.#build();
  }

  setChannels(channels) {
    this.#channels = channels;
    this.#build();
  }

  add({ afresh, time, columns }) {
    if (afresh) [this.#time, this.#columns] = [[], {}];
    this.#time.push(...time);
    const old = this.#time.findIndex((each) => each >= time.at(-1) - SECONDS);
    this.#time.splice(0, old);
    for (const [path, fresh] of Object.entries(columns)) {
      const kept = this.#columns[path] ??= fresh.map(() => []);
      kept.forEach((column, i) => { column.push(...fresh[i]); column.splice(0, 2 * old); });
    }
    this.#draw();
  }

  #build() {
    const colours = theme("curves").split(" ");
    this.#charts = this.wanted.filter((path) => path in this.#channels).map((path) => {
      const { title, unit, names } = this.#channels[path], canvas = make("canvas", { ariaLabel: title });
      const legend = (names.length > 1 && names.length <= colours.length ? names : []).map((name, i) => {
        const entry = make("span", { title: name }, names.length <= NAMED ? name : "●");
        entry.style.color = colours[i];
        return entry;
      });
      const heading = make("div", { className: "line" }, make("strong", {}, title),
        make("span", { className: "small" }, unit), make("span", { className: "legend" }, ...legend));
      return { path, canvas, colours, low: 0, high: 0, element: make("div", { className: "chart" }, heading, canvas) };
    });
    $("#charts").replaceChildren(...this.#charts.map((chart) => chart.element));
    const ticked = ([path, { title }]) => [path, (this.wanted.includes(path) ? "✓ " : "\u2003") + title];
    offer($("#signals"), [["", "Signals"], ...Object.entries(this.#channels).map(ticked)]);
    $("#signals").options[0].hidden = true;
    this.#draw();
  }

  #draw = throttled(() => {
    for (const chart of this.#charts) {
      if (chart.canvas.clientWidth) draw(chart, this.#time, this.#columns[chart.path] ?? [], this.#sizes.get(chart.path) ?? 0);
    }
  }, REDRAW_MS);
}

const theme = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/** The range has slack, so that the axis is calm. */
function fit(chart, columns, size) {
  const values = columns.flat().filter((value) => value !== null);
  const bounds = size ? [-size, size] : values.length ? [] : [0];
  const [low, high] = [Math.min, Math.max].map((pick) => [...values, ...bounds].reduce((a, b) => pick(a, b)));
  const span = Math.max(high - low, size || 0.01), shown = chart.high - chart.low;
  if (low < chart.low || high > chart.high || !(shown > 0 && shown < 2.5 * span)) {
    [chart.low, chart.high] = [-0.56, 0.56].map((share) => (low + high) / 2 + share * span);
  }
}

function ticks(low, high, most) {
  const rough = (high - low) / most, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((each) => each * power >= rough), first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => +((first + i) * step).toPrecision(6));
}

const short = (value) => (value && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e5) ? value.toExponential() : `${value}`);

function draw(chart, time, columns, size) {
  const { canvas } = chart, width = canvas.clientWidth, height = canvas.clientHeight;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  fit(chart, columns, size);
  const pen = canvas.getContext("2d"), end = Math.max(time.at(-1) ?? 0, SECONDS);
  const x = (at) => LEFT + (width - LEFT) * (1 - (end - at) / SECONDS);
  const y = (value) => TOP + (height - TOP - BOTTOM) * (chart.high - value) / (chart.high - chart.low);
  const [border, muted] = [theme("border"), theme("muted")];
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "10px system-ui, sans-serif", textAlign: "right", textBaseline: "middle", lineJoin: "round" });
  for (const value of ticks(chart.low, chart.high, Math.max(height / 22, 4.6))) {
    pen.fillStyle = border;
    pen.fillRect(LEFT, Math.round(y(value)), width, 1);
    pen.fillStyle = muted;
    pen.fillText(short(value), LEFT - 6, y(value));
  }
  pen.textAlign = "center";
  for (const at of ticks(end - SECONDS, end - 0.6, width > 200 ? 5 : 2)) pen.fillText(`${at} s`, x(at), height - 6);
  pen.lineWidth = 1.25;
  columns.forEach((column, index) => {
    pen.beginPath();
    column.forEach((value, i) => {
      if (value !== null) pen[column[i - 1] === null ? "moveTo" : "lineTo"](x(time[i >> 1] + (i & 1) * HALF_BUCKET), y(value));
    });
    pen.strokeStyle = chart.colours[index % chart.colours.length];
    pen.stroke();
  });
}
