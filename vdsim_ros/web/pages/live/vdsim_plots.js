// Strip charts of one vehicle's speed and height, and of its wheel loads, brake torques or energy.
// They are painted on plain canvases, because ECharts takes too long to redraw.
const WINDOW = 15; // s
const MARGIN = { left: 52, right: 20, top: 38, bottom: 26 }; // px
const STRIP = 3; // px, the height of the strip above a chart that shows when an assist has acted
export const ASSISTS = [
  { name: "abs", label: "ABS", title: "anti-lock brakes", color: "#ffc233" },
  { name: "traction", label: "TCS", title: "traction control", color: "#5fd69b" },
  { name: "stability", label: "ESC", title: "stability control", color: "#b39dff" },
];
const perWheel = (of) => Object.fromEntries(["fl", "fr", "rl", "rr"].map((name, lane) => [name, (state) => of(state, lane)]));
// Each chart spans at least 0 to `least`, or rounding noise would fill it.
const CHARTS = [
  { title: "Speed (m/s)", least: 2, lines: { speed: (state) => state.speed } },
  { title: "Height (m)", least: 0.2, lines: { z: (state) => state.position[2] } },
];
// The last chart is one of these. The list in which it is chosen stands for its title.
export const CHOICES = {
  "Wheel loads (N)": { least: 10, lines: perWheel((state, lane) => state.force[3 * lane + 2]) },
  "Brakes (N\u00b7m)": { least: 1, lines: perWheel((state, lane) => state.brakeTorque[lane]) },
  "Energy (kJ)": {
    least: 0.1,
    electric: true,
    lines: { used: (state) => state.energy[0] / 1000, recovered: (state) => state.energy[1] / 1000 },
  },
};

// Return round values that cover `low` to `high`, with a step of at least a `most`th of that range.
function ticks(low, high, most) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = [1, 2, 5, 10].find((each) => each * decade * most >= high - low) * decade;
  const [first, last] = [Math.floor(low / step + 0.01), Math.ceil(high / step - 0.01)];
  return Array.from({ length: last - first + 1 }, (_, at) => Number(((first + at) * step).toPrecision(10)));
}

export class Plots {
  constructor(canvases, palette) {
    Object.assign(this, { canvases, palette, histories: [], shown: [] });
  }

  clear() {
    this.histories = [];
  }

  add(time, states) {
    states.forEach((state, index) => {
      const history = (this.histories[index] ??= []);
      while (history.length && history.at(-1).time >= time) history.pop(); // the simulation was reset
      while (history.length && history[0].time < time - WINDOW) history.shift();
      history.push({ time, state });
    });
  }

  draw(index, duration, chosen) {
    const history = this.histories[index];
    if (!history) return;
    const span = Math.min(WINDOW, duration ?? WINDOW);
    const end = Math.max(history.at(-1).time, span);
    const times = history.map(({ time }) => time);
    const charts = [...CHARTS, CHOICES[chosen]];
    // For each assist, these are the times of each two frames between which it has acted.
    this.acted = ASSISTS.map((_, assist) =>
      history.slice(1).flatMap(({ time, state }, at) =>
        state.assisted[assist] > history[at].state.assisted[assist] ? [[times[at], time]] : []));
    this.shown = charts.map(({ lines }) => Object.values(lines).map((of) => history.map(({ state }) => of(state))));
    charts.forEach((chart, at) => this.paint(this.canvases[at], chart, times, this.shown[at], end - span, end));
  }

  paint(canvas, { title = "", least, lines }, times, values, begin, end) {
    const { text, muted, rule, colors } = this.palette;
    const { clientWidth: width, clientHeight: height } = canvas;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const write = (words, x, y, textAlign, fillStyle) =>
      Object.assign(pen, { textAlign, fillStyle, textBaseline: "middle" }).fillText(words, x, y);
    const stroke = (points, strokeStyle, lineWidth) => {
      Object.assign(pen, { strokeStyle, lineWidth, lineJoin: "round" }).beginPath();
      for (const point of points) pen.lineTo(...point);
      pen.stroke();
    };
    const all = values.flat();
    const levels = ticks(Math.min(0, ...all), Math.max(least, ...all), 4);
    const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
    const x = (time) => left + ((right - left) * (time - begin)) / (end - begin);
    const y = (value) => bottom - ((bottom - top) * (value - levels[0])) / (levels.at(-1) - levels[0]);

    pen.font = "500 13px Roboto";
    write(title, 14, 18, "left", text);
    pen.font = "11px Roboto";
    for (const level of levels) {
      stroke([[left, y(level)], [right, y(level)]], rule, 1);
      write(level, left - 8, y(level), "right", muted);
    }
    for (const time of ticks(begin, end, Math.min(Math.max((right - left) / 40, 2), 5)).filter((each) => each >= begin && each <= end)) {
      stroke([[x(time), top], [x(time), bottom]], rule, 1);
      write(`${time} s`, x(time), bottom + 13, "center", muted);
    }
    this.acted.forEach((stretches, assist) => {
      pen.fillStyle = ASSISTS[assist].color;
      for (const [first, last] of stretches) {
        pen.fillRect(x(first), top - STRIP * (assist + 1) - 1, Math.max(x(last) - x(first) + 0.5, 2), STRIP);
      }
    });
    const labels = Object.keys(lines).map((name) => `\u2014 ${name}`);
    labels.forEach((label, line) => {
      stroke(times.map((time, at) => [x(time), y(values[line][at])]), colors[line], 1.5);
      const following = labels.slice(line + 1).reduce((sum, each) => sum + pen.measureText(each).width + 8, 0);
      if (values.length > 1) write(label, right - following, 18, "right", colors[line]);
    });
  }
}
