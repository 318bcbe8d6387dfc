// The live view: takes frames from the server's socket, draws the latest, and sends the keys.
import { THREE } from "nicegui-scene";
import { CAR } from "vdsim_actors";
import { DrivingKeys } from "vdsim_keys";
import { Picker } from "vdsim_picker";
import { ASSISTS, CHOICES, Plots } from "vdsim_plots";
import { Verdict } from "vdsim_verdict";
import { World } from "vdsim_world";

const PLOT_PERIOD = 66; // ms between updates of the plots and the gauges
const SLOW_PICTURE = 50; // ms; a picture that takes longer is followed by as long a pause, to keep the page responsive
const AFTERGLOW = 400; // ms for which a lamp stays lit, so that the eye catches a short intervention
const STILL = 300; // ms without a frame, after which the scene counts as standing still
const labelled = (values, label = (each) => each) => values.map((value) => ({ value, label: label(value) }));

export default {
  components: { Verdict },
  template: `
    <div class="live" :data-time="now.time">
      <div class="stage" ref="stage">
        <canvas ref="canvas" tabindex="0" aria-label="3D view" :class="{ picking: question }"></canvas>
        <div class="glass gauges" v-if="vehicle">
          <select v-model="name" aria-label="vehicle" @change="aim(); $refs.canvas.focus()"><option v-for="each in fleet">{{ each.name }}</option></select>
          <span class="muted">{{ vehicle.about }}</span>
          <div><b>{{ (3.6 * now.speed).toFixed(0) }}</b> km/h <b>{{ gear }}</b> gear</div>
          <div class="lead" v-if="now.lead">
            <span>gap <b>{{ now.lead[0]?.toFixed(1) ?? "\u2013" }}</b> m</span>
            <span title="time to collision">TTC <b>{{ now.lead[1]?.toFixed(1) ?? "\u2013" }}</b> s</span>
          </div>
          <div class="pedal"><i :style="{ width: 100 * now.throttle + '%' }"></i></div>
          <div class="pedal brake"><i :style="{ width: 100 * now.brake + '%' }"></i></div>
          <div class="lamps" v-if="lamps.length">
            <span v-for="each in lamps" :class="{ lit: each.lit }" :style="{ '--lamp': each.color }"
              :title="each.title" :data-assist="each.name">{{ each.label }}</span>
          </div>
        </div>
        <div class="corner">
          <div class="glass cameras">
            <q-btn-toggle v-model="mode" :options="modes" dense flat no-caps toggle-color="primary" @click="aim" />
            <q-btn v-if="free" dense flat no-caps color="primary" label="Follow" @click="aim" />
            <q-toggle v-model="forces" label="tire forces" dense size="sm" />
            <q-toggle v-if="vehicle?.scans" v-model="returns" label="sensor returns" dense size="sm" />
          </div>
          <Verdict v-if="verdict?.checks.length || verdict?.report" v-show="!question" :verdict="verdict" />
        </div>
        <div class="messages">
          <div class="glass notice" v-if="notice">{{ notice }}</div>
          <div class="glass question" v-if="question">
            <div>{{ question.prompt }}<div class="muted">Drag for a heading. The right button pans, and the wheel zooms.</div></div>
            <q-btn dense flat no-caps label="Cancel" @click="answer(question, null)" />
          </div>
          <div class="glass hint" v-else-if="controls && vehicle && !vehicle.scripted">Drive with the arrows or WASD; Space brakes</div>
        </div>
        <div class="glass transport">
          <template v-if="controls">
            <q-btn round dense unelevated color="primary" text-color="dark" :icon="now.playing ? 'pause' : 'play_arrow'"
              :aria-label="now.playing ? 'Pause' : 'Play'" @click="order(now.playing ? 'pause' : 'play')" />
            <q-btn round dense flat icon="replay" aria-label="Reset" @click="order('reset')" />
          </template>
          <span class="clock">{{ now.time.toFixed(2) }}<span class="muted">{{ now.duration ? " / " + now.duration : "" }} s</span></span>
          <q-btn-toggle v-if="controls" :model-value="now.factor" :options="paces" dense flat no-caps toggle-color="primary"
            @update:model-value="order('pace?factor=' + $event)" />
        </div>
      </div>
      <div class="plots" v-show="vehicle">
        <canvas v-for="_ in 3" ref="plots"></canvas>
        <select v-model="chosen" aria-label="plot"><option v-for="each in choices">{{ each }}</option></select>
      </div>
    </div>`,
  props: { controls: Boolean, palette: Object, question: Object },
  emits: ["picked"],
  data: () => ({
    now: { time: 0, speed: 0, gear: 0 },
    fleet: [],
    name: "",
    mode: "chase",
    modes: labelled(["chase", "side", "top"]),
    paces: labelled([0.1, 0.25, 1, 4], (factor) => `${factor}\u00d7`),
    forces: true,
    returns: true,
    chosen: Object.keys(CHOICES)[0],
    trouble: "",
    connected: true,
    free: false,
    verdict: null,
  }),
  computed: {
    index() {
      return this.fleet.findIndex((each) => each.name === this.name);
    },
    vehicle() {
      return this.fleet[this.index];
    },
    // The name of the vehicle whose returns the server is to send, or an empty text.
    scanning() {
      return this.connected && this.returns && this.vehicle?.scans ? this.name : "";
    },
    lamps() {
      const all = ASSISTS.map((each, at) => ({ ...each, lit: this.now.lit?.[at] }));
      return all.filter((each) => this.vehicle.assists.includes(each.name));
    },
    choices() {
      return Object.keys(CHOICES).filter((title) => !CHOICES[title].electric || this.vehicle?.electric);
    },
    gear() {
      return { "-1": "R", 0: "N" }[this.now.gear] ?? this.now.gear;
    },
    notice() {
      return this.connected ? this.now.problem || this.now.ended || this.trouble : "The simulator has stopped.";
    },
  },
  watch: {
    name(_, before) {
      this.sendKeys([], before);
      this.touch();
    },
    question(asked, before) {
      if (asked?.number === before?.number) return;
      this.picker?.ask(asked);
      if (asked) this.$refs.canvas.focus();
    },
    forces() {
      this.touch();
    },
    scanning(name) {
      if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify({ returns: name }));
    },
    chosen() {
      this.unplotted = true;
    },
    choices(titles) {
      if (!titles.includes(this.chosen)) this.chosen = titles[0];
    },
  },
  mounted() {
    this.listening = new AbortController();
    const { signal } = this.listening;
    if (this.controls) new DrivingKeys(this.$el, this.$refs.canvas, (keys) => this.sendKeys(keys, this.name), signal);
    addEventListener("keydown", ({ key }) => key === "Escape" && this.question && this.answer(this.question, null), { signal });
    this.plots = new Plots(this.$refs.plots, this.palette);
    try {
      this.world = new World(this.$refs.canvas, this.touch);
      this.picker = new Picker(this.world, this.$refs.canvas, this.answer, this.touch);
      this.picker.ask(this.question);
    } catch (error) {
      this.trouble = `The 3D view needs WebGL: ${error.message}`;
    }
    this.sizes = new ResizeObserver(() => {
      this.world?.resize(this.$refs.stage.clientWidth, this.$refs.stage.clientHeight);
      this.touch();
    });
    this.sizes.observe(this.$refs.stage);
    this.plotting = setInterval(this.plot, PLOT_PERIOD);
    this.connect();
  },
  unmounted() {
    this.socket.onclose = null;
    this.socket.close();
    this.sizes.disconnect();
    this.listening.abort();
    clearInterval(this.plotting);
  },
  methods: {
    connect() {
      this.socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/live/frames`);
      this.socket.onmessage = (event) => this.take(JSON.parse(event.data));
      this.socket.onopen = () => (this.connected = true);
      this.socket.onclose = () => {
        this.connected = false;
        setTimeout(this.connect, 1000);
      };
    },
    take({ scenery, fleet, layout, actors, frame, returns, verdict }) {
      if (scenery) this.rebuild(scenery);
      if (verdict !== undefined) this.verdict = verdict;
      if (returns) {
        this.world?.setReturns(returns);
        this.$el.dataset.returns = returns.reduce((sum, { points }) => sum + points.length / 3, 0);
        this.touch();
      }
      if (fleet) {
        const { name, wheelbase } = this.vehicle ?? {};
        Object.assign(this, { fleet, layout, states: null });
        this.name = this.vehicle?.name ?? (fleet.find((each) => !each.scripted) ?? fleet[0])?.name;
        this.aimed &&= this.world?.camera.moved || (name === this.name && wheelbase === this.vehicle?.wheelbase);
        this.world?.setFleet(fleet);
        this.plots.clear();
      }
      if (actors) {
        this.world?.setActors(actors);
        this.$el.dataset.actors = actors.kinds.length;
      }
      if (frame) {
        const { rows, leads, assisted, poses, ...status } = frame;
        const before = this.states;
        if (status.playing && !this.status?.playing && this.world) this.world.camera.free = false;
        this.states = rows.map((row, at) => ({
          ...this.unpack(row),
          lead: leads[at],
          assisted: assisted[at],
          litUntil: this.afterglow(assisted[at], before?.[at]),
        }));
        this.plots.add(frame.time, this.states);
        Object.assign(this, { status, poses, heard: performance.now() });
        this.count("frames");
        this.touch();
      }
    },
    // Take a scene that was built anew. On the same site, a camera that the user has moved stays where it is.
    rebuild(scenery) {
      if (!this.world) return;
      const { camera } = this.world;
      if (String(scenery.site) !== this.site) this.aimed = false;
      camera.free ||= camera.moved && this.status?.time === 0;
      Object.assign(this, { site: String(scenery.site), states: null });
      this.world.setScenery(scenery);
    },
    aim() {
      this.aimed = false;
      this.touch();
    },
    answer({ number }, place) {
      this.$emit("picked", { number, place });
    },
    // Return until when each lamp is lit. `counts` are the ticks in which each assist has acted so far.
    afterglow(counts, before) {
      if (!before) return counts.map(() => 0);
      return counts.map((count, at) => (count > before.assisted[at] ? performance.now() + AFTERGLOW : before.litUntil[at]));
    },
    unpack(row) {
      const fields = Object.entries(this.layout);
      return Object.fromEntries(fields.map(([name, length]) => [name, length > 1 ? row.splice(0, length) : row.shift()]));
    },
    count(what) {
      this.$el.dataset[what] = Number(this.$el.dataset[what] ?? 0) + 1;
    },
    // Ask for a new picture and new plots. Nothing is drawn while nothing changes.
    touch() {
      this.unplotted = this.undrawn = true;
      this.pending ||= requestAnimationFrame(this.tick);
    },
    plot() {
      if (!this.unplotted || !this.states) return;
      const state = this.states[this.index];
      const { speed, gear, throttle, brake, lead, acting, litUntil = [] } = state ?? { speed: 0, gear: 0 };
      // A busy page may get here after the afterglow is over, so each lamp is shown at least once.
      const glowing = litUntil.map((until) => until > (this.plotted ?? 0));
      const lit = glowing.map((glows, at) => glows || acting[at] > 0);
      this.now = { ...this.status, speed, gear, throttle, brake, lead, lit };
      if (state) this.plots.draw(this.index, this.now.duration, this.chosen);
      Object.assign(this, { plotted: performance.now(), unplotted: glowing.includes(true) });
    },
    // Draw a picture if one is due. The last coarse picture is redrawn sharply once the motion stops.
    tick() {
      const now = performance.now();
      const took = now - (this.began ?? now);
      if (took > SLOW_PICTURE) this.restUntil = now + Math.min(took, 2000);
      const playing = now - this.heard < STILL && this.status.playing !== false;
      const moving = playing || now - this.world?.camera.movedAt < STILL || this.world?.tiles.busy;
      const due = this.undrawn || (this.coarse && !moving);
      this.began = null;
      if (due && !(now < this.restUntil)) {
        Object.assign(this, { began: now, undrawn: false, coarse: moving });
        this.render(now, moving);
      }
      this.pending = due || this.coarse ? requestAnimationFrame(this.tick) : 0;
    },
    render(milliseconds, moving) {
      const { world, states, index } = this;
      if (!world || !states) return;
      world.fleet.children.forEach((each, at) => each.pose(states[at], world.origin, this.forces && at === index));
      world.traffic.children[0]?.pose(this.poses, world.origin);
      // In a scene without vehicles, the camera follows an actor.
      const actor = states.length ? null : world.traffic.children[0]?.followed(this.poses, world.origin);
      const vacant = { looks: CAR, position: new THREE.Vector3(), quaternion: new THREE.Quaternion() };
      const body = world.fleet.children[index] ?? actor ?? vacant;
      const yaw = (states[index] ?? actor)?.yaw ?? 0;
      const inTraffic = Boolean(actor ?? states[index]?.lead);
      const { camera } = world;
      if (!this.aimed || (inTraffic !== this.inTraffic && !camera.moved)) camera.aim(this.mode, body.looks.wheelbase, yaw, inTraffic);
      world.follow(body, yaw, this.status.time === 0 ? Infinity : (milliseconds - (this.drawn ?? 0)) / 1000);
      Object.assign(this, { aimed: true, inTraffic, drawn: milliseconds, free: camera.free });
      this.$el.dataset.ground = world.tiles.complete ? "complete" : "coming";
      world.render(moving);
      this.count("pictures");
    },
    async order(action) {
      this.$refs.canvas.focus();
      const answer = await fetch(`/api/live/${action}`, { method: "POST" });
      if (!answer.ok) this.$q.notify(`This scene cannot be played: ${(await answer.json()).detail[0].cause}`);
    },
    sendKeys(keys, vehicle) {
      if (this.controls && vehicle && this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify({ vehicle, keys }));
    },
  },
};
