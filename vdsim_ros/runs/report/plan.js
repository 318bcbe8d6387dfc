// Zooms and moves the page's plan, and plays its frames. plan/player.py writes those.
"use strict";

const UNITS_PER_METRE = 100;
const WIDTH = 1080; // pixels, of a plan on a page of full width
const SAME_TIME = 1e-6; // s
const LONGEST_BLEND = 0.5; // s; frames that are farther apart are shown one by one

const figure = document.querySelector(".plan");
const part = (name) => figure.querySelector(name);
const svg = part(".view svg");

/** The part of the plan that shows. Its middle is an offset from an anchor, which may move. */
class View {
  constructor() {
    const { x, y, width, height } = svg.viewBox.baseVal;
    this.opening = { x: x + width / 2, y: y + height / 2, width };
    this.aspect = height / width;
    this.anchor = [0, 0];
    this.labels = [...svg.querySelectorAll("[data-pixel]")];
    this.reset();
  }

  reset() {
    Object.assign(this, this.opening);
    this.draw();
  }

  draw() {
    const height = this.width * this.aspect;
    const left = this.anchor[0] + this.x - this.width / 2;
    const top = this.anchor[1] + this.y - height / 2;
    svg.setAttribute("viewBox", `${left} ${top} ${this.width} ${height}`);
    const pixel = this.width / WIDTH;
    if (pixel === this.pixel) return;
    this.pixel = pixel;
    svg.style.setProperty("--pixel", pixel);
    part(".scale").textContent = `${Number((this.width / 10 / UNITS_PER_METRE).toPrecision(3))} m`;
    for (const group of this.labels) {
      group.classList.toggle("absent", pixel > Number(group.dataset.pixel));
    }
  }

  /** Return the point of the plan under the pointer. */
  pointAt(event) {
    return new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  }

  /** Widen the view by a factor, about the pointer if there is an event and else the middle. */
  zoom(factor, event) {
    const width = Math.min(Math.max(this.width * factor, 100), 1e8);
    if (event) {
      const point = this.pointAt(event);
      const share = 1 - width / this.width;
      this.x += (point.x - this.anchor[0] - this.x) * share;
      this.y += (point.y - this.anchor[1] - this.y) * share;
    }
    this.width = width;
    this.draw();
  }

  /** Mark the lanes of a road or a lanelet and go there. Return whether the plan has it. */
  find(id) {
    const lanes = [...svg.querySelectorAll(".lane")];
    const found = lanes.filter((lane) => lane.classList.toggle("found", lane.dataset.road === id));
    if (!found.length) return false;
    const boxes = found.map((lane) => lane.getBBox());
    const [left, top] = ["x", "y"].map((axis) => Math.min(...boxes.map((box) => box[axis])));
    const right = Math.max(...boxes.map((box) => box.x + box.width));
    const bottom = Math.max(...boxes.map((box) => box.y + box.height));
    [this.x, this.y] = [(left + right) / 2, (top + bottom) / 2];
    const least = Math.min(this.opening.width, 60 * UNITS_PER_METRE);
    this.width = Math.max(1.3 * (right - left), (1.3 * (bottom - top)) / this.aspect, least);
    this.draw();
    return true;
  }
}

/** Call `handle` when the pointer is pressed on an element, and as it moves until it is let go. */
function onDrag(element, handle) {
  element.onpointerdown = (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    handle(event, true);
  };
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId)) handle(event, false);
  });
}

function connectView(view) {
  const [east, north] = figure.dataset.origin.split(" ").map(Number);
  let before;
  onDrag(svg, (event, begins) => {
    if (!begins) {
      const units = view.width / svg.getBoundingClientRect().width;
      view.x -= (event.clientX - before.clientX) * units;
      view.y -= (event.clientY - before.clientY) * units;
      view.draw();
    }
    before = event;
  });
  svg.addEventListener("pointermove", (event) => {
    const point = view.pointAt(event);
    const [x, y] = [east + point.x / UNITS_PER_METRE, north - point.y / UNITS_PER_METRE];
    part(".pointer").textContent = `x = ${x.toFixed(1)}, y = ${y.toFixed(1)}`;
  });
  svg.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    view.zoom(Math.exp(Math.min(Math.max(event.deltaY, -30), 30) / 100), event);
  };
  svg.ondblclick = (event) => view.zoom(0.5, event);
  part(".in").onclick = () => view.zoom(0.5);
  part(".out").onclick = () => view.zoom(2);
  part(".home").onclick = () => view.reset();
  part(".find")?.addEventListener("input", ({ target }) => {
    const id = target.value.trim();
    target.setCustomValidity(view.find(id) || !id ? "" : "There is no such id.");
  });
}

/** Return the index of the last of some rising times that is not after `time`, or else 0. */
function indexAt(times, time) {
  return Math.max(times.findLastIndex((each) => each <= time + SAME_TIME), 0);
}

/** Return the pose at a share of the way to the next, unless the body was teleported between. */
function blended(pose, next, share, seconds) {
  if (!next || !share) return pose;
  const [dx, dy] = [next[0] - pose[0], next[1] - pose[1]];
  if (Math.hypot(dx, dy) > 20 + 2 * Math.max(pose[3], next[3]) * seconds) return pose;
  const turn = ((next[2] - pose[2] + 540) % 360) - 180;
  return [pose[0] + share * dx, pose[1] + share * dy, pose[2] + share * turn];
}

/** The frames of all runs. At rest it shows a logged tick; only playing blends between two. */
class Player {
  constructor(view, { times, runs }) {
    this.view = view;
    this.times = times;
    this.runs = runs.map((frames) => ({ frames, times: frames.map((frame) => frame.time) }));
    this.bodies = new Map([...svg.querySelectorAll(".body")].map((it) => [it.dataset.number, it]));
    this.plots = [...document.querySelectorAll(".plot")];
    this.request = null;
    this.goTo(Number(part(".slider").value));
  }

  show(time) {
    this.time = time;
    const present = new Set();
    for (const output of figure.querySelectorAll("output")) output.textContent = "–";
    part(".clock").textContent = `t = ${time.toFixed(3)} s`;
    for (const run of this.runs) this.showRun(run, present);
    for (const [number, body] of this.bodies) body.classList.toggle("absent", !present.has(number));
    for (const plot of this.plots) {
      const [low, high] = [Number(plot.dataset.low), Number(plot.dataset.high)];
      plot.firstElementChild.style.left = `${(100 * (time - low)) / (high - low)}%`;
    }
    part(".slider").value = indexAt(this.times, time);
    this.view.draw();
  }

  showRun({ frames, times }, present) {
    const index = indexAt(times, this.time);
    const [frame, next] = [frames[index], frames[index + 1]];
    const seconds = next?.stretch === frame.stretch ? next.time - frame.time : Infinity;
    const blends = this.request !== null && seconds <= LONGEST_BLEND;
    const share = blends ? Math.max(this.time - frame.time, 0) / seconds : 0;
    const isOver = this.time < times[0] - SAME_TIME || this.time > times.at(-1) + SAME_TIME;
    for (const [number, pose] of Object.entries(frame.poses)) {
      const [x, y, turn] = blended(pose, next?.poses[number], share, seconds);
      const body = this.bodies.get(number);
      body.style.setProperty("--x", x);
      body.style.setProperty("--y", y);
      body.style.setProperty("--turn", `${turn}deg`);
      body.classList.toggle("hit", frame.hits.includes(Number(number)));
      body.classList.toggle("over", isOver);
      present.add(number);
      if (number !== part(".follow").value) continue;
      this.view.anchor = [x, y];
      part(".clock").textContent = frame.clock;
      figure.querySelectorAll("output").forEach((output, column) => {
        output.textContent = frame.readings[number][column];
      });
    }
  }

  goTo(index) {
    cancelAnimationFrame(this.request);
    this.request = null;
    part(".play").textContent = "Play";
    this.show(this.times[index]);
  }

  /** Play, from the start if the end is reached, or pause. */
  toggle() {
    if (this.request !== null) return this.goTo(indexAt(this.times, this.time));
    if (this.time >= this.times.at(-1)) this.time = this.times[0];
    let before;
    const step = (now) => {
      const seconds = Math.min((now - (before ?? now)) / 1000, 0.25);
      const time = this.time + seconds * Number(part(".pace").value);
      if (time >= this.times.at(-1)) return this.goTo(this.times.length - 1);
      before = now;
      this.request = requestAnimationFrame(step);
      this.show(time);
    };
    part(".play").textContent = "Pause";
    this.request = requestAnimationFrame(step);
  }
}

function connectPlayer(player) {
  part(".play").onclick = () => player.toggle();
  part(".slider").oninput = ({ target }) => player.goTo(Number(target.value));
  part(".follow").onchange = () => player.show(player.time);
  part(".jump").onchange = ({ target }) => {
    if (target.value) player.goTo(Number(target.value));
    target.value = "";
  };
  for (const plot of player.plots) {
    onDrag(plot, (event) => {
      const { left, width } = plot.getBoundingClientRect();
      const [low, high] = [Number(plot.dataset.low), Number(plot.dataset.high)];
      player.goTo(indexAt(player.times, low + ((high - low) * (event.clientX - left)) / width));
    });
  }
}

const view = new View();
connectView(view);
if (part("script")) connectPlayer(new Player(view, JSON.parse(part("script").textContent)));
for (const element of figure.querySelectorAll("[hidden]")) element.hidden = false;
