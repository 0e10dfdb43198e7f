// @ts-check
// Draws the report from the JSON that src/report/html.c writes. Names come from a trace, so they
// reach the page only as textContent or as canvas text.
"use strict";

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** @type {(flat: any[], ...columns: string[]) => any[]} */
function rowsOf(flat, ...columns) {
  const rows = [];
  for (let at = 0; at < flat.length; ) {
    /** @type {Record<string, any>} */
    const row = {};
    for (const column of columns) row[column] = flat[at++];
    rows.push(row);
  }
  return rows;
}

const frames = rowsOf(data.frames, "name", "assembly");
const traces = rowsOf(data.traces, "name", "damage", "duration", "events", "lost");
const stacks = rowsOf(data.stacks, "caller", "frame", "running", "native", "waiting", "bridge");
const hot = rowsOf(data.hot, "self", "total", "inflated", "wallSelf", "wallTotal");
const [pauses] = rowsOf(data.pauses, "collections", "gcTime", "rounds", "bridgeTime");
const [recorded] = rowsOf(data.recorded, "precompiled", "jit", "jitTimes", "pauses");
const [jit, ...assemblies] = rowsOf(
  data.jit, "assembly", "precompiled", "jitted", "generic", "jitTime", "recompiled", "recompileTime");
hot.forEach((row, index) => Object.assign(frames[index], row));

const INFLATED = "Sampled mostly at a safe point, so it also collects the time of code that ran before it";
const CUT = "[stack cut at 100 frames]";
const FONT = "12px system-ui, sans-serif";
const STATES = {
  native: { name: "[native code]", assembly: "" },
  waiting: { name: "[waiting]", assembly: "" },
  bridge: { name: "[waiting for the GC bridge]", assembly: "" },
};

/** @type {(rows: any[], column: string) => number} */
const sum = (rows, column) => rows.reduce((total, row) => total + row[column], 0);
/** @type {(value: number) => string} */
const whole = (value) => value.toLocaleString("en-US");
/** @type {(part: number, all: number) => string} */
const percent = (part, all) => `${(all ? (100 * part) / all : 0).toFixed(1)}%`;
/** @type {(microseconds: number) => string} */
const duration = (microseconds) =>
  microseconds >= 1e6 ? `${(microseconds / 1e6).toFixed(2)} s`
    : `${(microseconds / 1e3).toFixed(microseconds < 1e4 ? 2 : 1)} ms`;
/** @type {(samples: number) => string} */
const sampledTime = (samples) => duration((samples * data.interval) / 1e3);
const NOT_RECORDED = "not recorded";
/** @type {(runs: number, spell: (value: number) => string) => (value: number) => string} */
const ifRecorded = (runs, spell) => (runs ? spell : () => NOT_RECORDED);
const jitTime = ifRecorded(recorded.jitTimes, duration);
const jitCount = ifRecorded(recorded.jit, whole);
/** @type {(name: string) => string} */
const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(name);

/** @type {(parent: Element, tag: string, text?: string, className?: string) => any} */
function add(parent, tag, text = "", className = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  if (className) child.className = className;
  return child;
}

let searched = "";
/** @type {(row: {name?: string, assembly: string, key?: string}) => boolean} */
const matches = (row) => (row.key ??= `${row.name ?? ""} ${row.assembly}`.toLowerCase()).includes(searched);

/** @type {(event: MouseEvent, text: string) => void} */
function showTip(event, text) {
  const tip = byId("tip");
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight)}px`;
}

/** @type {(canvas: HTMLCanvasElement, height: number) => CanvasRenderingContext2D} */
function clearCanvas(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  pen.textBaseline = "middle";
  return pen;
}

/** "Type.Method": what fits in a box. @type {(name: string) => string} */
function briefName(name) {
  if (name.startsWith("[")) return name;
  const dots = [];
  let end = 0;
  for (let depth = 0; end < name.length && (depth || name[end] !== "("); end++) {
    depth += Number(name[end] === "<") - Number(name[end] === ">");
    if (!depth && name[end] === "." && name[end - 1] !== ".") dots.push(end);
  }
  return name.slice((dots.at(-2) ?? -1) + 1, end);
}

/** @type {(pen: CanvasRenderingContext2D, text: string, x: number, y: number, width: number) => void} */
function drawLabel(pen, text, x, y, width) {
  const PADDING = 4, NARROWEST = 28;
  if (width < NARROWEST) return;
  const share = (width - 2 * PADDING) / pen.measureText(text).width;
  const shown = share < 1 ? `${text.slice(0, Math.floor(text.length * share) - 2)}…` : text;
  pen.fillStyle = "#14181f";
  pen.fillText(shown, x + PADDING, y, width - 2 * PADDING);
}

/** @typedef {{frame: any, parent: Call | null, depth: number, self: number, total: number, callees: Call[]}} Call */

class FlameGraph {
  static ROW = 18;
  static MOST_ROWS = 800; // browsers limit a canvas's height
  canvas = byId("flame");
  /** @type {{call: Call, x: number, width: number}[]} */
  boxes = [];
  /** @type {Call[]} callers before their callees */
  calls = [];
  /** @type {Call} */
  focus;

  constructor() {
    this.canvas.onmousemove = (/** @type {MouseEvent} */ event) => showTip(event, this.describe(this.callAt(event)));
    this.canvas.onmouseleave = (/** @type {MouseEvent} */ event) => showTip(event, "");
    this.canvas.onclick = (/** @type {MouseEvent} */ event) => this.zoom(this.callAt(event) ?? this.focus);
    byId("flame-reset").onclick = () => this.zoom(this.calls[0]);
    byId("states").onchange = () => this.zoom(this.build());
    this.focus = this.build();
  }

  /** @type {(frame: any, parent: Call | null, self: number) => void} */
  addCall(frame, parent, self) {
    this.calls.push({ frame, parent, depth: parent ? parent.depth + 1 : 0, self, total: self, callees: [] });
  }

  /** @returns {Call} the root */
  build() {
    this.calls = [];
    this.addCall({ name: "[all samples]", assembly: "" }, null, 0);
    for (const stack of stacks) this.addCall(frames[stack.frame], this.calls[stack.caller], stack.running);
    if (byId("states").value === "wall")
      for (const [state, frame] of Object.entries(STATES))
        stacks.forEach((stack, at) => stack[state] && this.addCall(frame, this.calls[at + 1], stack[state]));
    for (const call of [...this.calls].reverse())
      if (call.parent && call.total) {
        call.parent.total += call.total;
        call.parent.callees.push(call);
      }
    for (const call of this.calls) call.callees.sort((a, b) => b.total - a.total);
    return this.calls[0];
  }

  /** @param {Call} call */
  zoom(call) {
    this.focus = call;
    this.draw();
  }

  /** @type {(event: MouseEvent) => Call | undefined} */
  callAt({ offsetX, offsetY }) {
    const depth = Math.floor(offsetY / FlameGraph.ROW);
    return this.boxes.find(({ call, x, width }) => call.depth === depth && x <= offsetX && offsetX < x + width)?.call;
  }

  /** @type {(call: Call | undefined) => string} */
  describe(call) {
    if (!call) return "";
    const { name, assembly, inflated } = call.frame;
    const share = `${whole(call.total)} samples (${percent(call.total, this.calls[0].total)}), ${whole(call.self)} in itself`;
    return [name, assembly, share, inflated ? INFLATED : ""].filter(Boolean).join("\n");
  }

  layOut() {
    const width = this.canvas.clientWidth, scale = width / this.focus.total, NARROWEST = 0.5;
    this.boxes = [{ call: this.focus, x: 0, width }];
    for (const box of this.boxes) {
      let x = box.x;
      for (const call of box.call.callees) {
        if (call.total * scale < NARROWEST || call.depth >= FlameGraph.MOST_ROWS) break;
        this.boxes.push({ call, x, width: call.total * scale });
        x += call.total * scale;
      }
    }
    const rows = this.boxes[this.boxes.length - 1].call.depth + 1;
    for (let call = this.focus.parent; call; call = call.parent) this.boxes.push({ call, x: 0, width });
    return rows;
  }

  /** One hue for an assembly. @type {(frame: any) => string} */
  static colour(frame) {
    if (searched) return matches(frame) ? "#f08ad8" : "#d5d8de";
    if (!frame.assembly) return "#cdd2db";
    /** @type {(text: string) => number} */
    const hash = (text) => [...text].reduce((value, letter) => (value * 31 + letter.charCodeAt(0)) >>> 0, 7);
    const hue = frame.assembly.startsWith("System.") ? 185 + (hash(frame.assembly) % 45) : 15 + (hash(frame.assembly) % 110);
    return (frame.colour ??= `hsl(${hue} 70% ${70 + (hash(frame.name) % 12)}%)`);
  }

  matchedSamples() {
    const inside = new Set();
    let samples = 0;
    for (const call of this.calls)
      if (inside.has(call.parent) || (call.parent && matches(call.frame))) {
        inside.add(call);
        samples += call.self;
      }
    return samples;
  }

  draw() {
    const { ROW } = FlameGraph, root = this.calls[0];
    const pen = clearCanvas(this.canvas, this.layOut() * ROW);
    for (const { call, x, width } of this.boxes) {
      const y = call.depth * ROW;
      pen.globalAlpha = call.depth < this.focus.depth ? 0.55 : 1;
      pen.fillStyle = FlameGraph.colour(call.frame);
      pen.fillRect(x, y, width > 2 ? width - 1 : width, ROW - 1);
      drawLabel(pen, (call.frame.inflated ? "* " : "") + briefName(call.frame.name), x, y + ROW / 2, width);
    }
    byId("flame-reset").disabled = this.focus === root;
    byId("flame-status").textContent = [
      this.focus === root ? "Click a frame to zoom" : `${briefName(this.focus.frame.name)}: ${percent(this.focus.total, root.total)}`,
      searched ? `${percent(this.matchedSamples(), root.total)} of samples match` : "",
    ].filter(Boolean).join(" · ");
  }
}

const SLICE_KINDS = [
  { name: "JIT for a first call", colour: "#f0a04b" },
  { name: "JIT for a later tier", colour: "#7fc6a4" },
  { name: "GC pause", colour: "#e5646e" },
  { name: "GC bridge", colour: "#a98be0" },
];
const FIRST_CALL = 0, RECOMPILATION = 1;
/** @type {(slice: {kind: number}) => boolean} */
const isJit = (slice) => slice.kind <= RECOMPILATION;
for (const run of data.runs) run.slices = rowsOf(run.slices, "kind", "start", "length", "thread", "subject");

class Timeline {
  static ROW = 20;
  static MARGIN = 150;
  static MOST_THREADS = 8;
  canvas = byId("timeline");
  /** @type {{name: string, slices: any[]}[]} */
  lanes = [];
  from = 0;
  to = 1;
  /** @type {number | null} where a drag began */
  anchor = null;

  constructor() {
    for (const run of data.runs) add(byId("runs"), "option", `${run.trace}: ${run.name}`);
    byId("runs").hidden = data.runs.length < 2;
    byId("runs").onchange = byId("timeline-reset").onclick = () => this.reset();
    for (const { name, colour } of SLICE_KINDS.slice(0, pauses.rounds ? undefined : -1)) {
      add(byId("legend"), "i").style.background = colour;
      byId("legend").append(name);
    }
    this.canvas.onpointerdown = (/** @type {PointerEvent} */ event) => {
      this.anchor = event.offsetX;
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = (/** @type {PointerEvent} */ event) =>
      this.anchor === null ? showTip(event, this.describe(event)) : this.draw(event.offsetX);
    this.canvas.onpointerup = (/** @type {PointerEvent} */ event) => this.endDrag(event.offsetX);
    this.canvas.onpointerleave = (/** @type {PointerEvent} */ event) => showTip(event, "");
    this.reset();
  }

  get run() {
    return data.runs[byId("runs").selectedIndex];
  }

  reset() {
    const lanes = new Map();
    for (const slice of this.run.slices) {
      const name = isJit(slice) ? `Thread ${slice.thread}` : SLICE_KINDS[slice.kind].name;
      if (!lanes.has(name)) lanes.set(name, { name, slices: [] });
      lanes.get(name).slices.push(slice);
    }
    const threads = [...lanes.values()].filter((lane) => isJit(lane.slices[0]));
    threads.sort((a, b) => sum(b.slices, "length") - sum(a.slices, "length"));
    const others = threads.splice(Timeline.MOST_THREADS).flatMap((lane) => lane.slices);
    if (others.length) threads.push({ name: "Other threads", slices: others });
    this.lanes = [...threads, ...[...lanes.values()].filter((lane) => !isJit(lane.slices[0]))];
    [this.from, this.to] = [0, Math.max(this.run.duration, 1)];
    this.draw();
  }

  get scale() {
    return (this.canvas.clientWidth - Timeline.MARGIN) / (this.to - this.from);
  }

  /** @type {(x: number) => number} */
  timeAt(x) {
    return Math.min(this.to, this.from + Math.max(0, x - Timeline.MARGIN) / this.scale);
  }

  /** @param {number} x */
  endDrag(x) {
    const anchor = this.anchor ?? x, SHORTEST_DRAG = 4, SHORTEST_SPAN = 10;
    const [from, to] = [this.timeAt(Math.min(x, anchor)), this.timeAt(Math.max(x, anchor))];
    if (Math.abs(x - anchor) > SHORTEST_DRAG && to - from > SHORTEST_SPAN) [this.from, this.to] = [from, to];
    this.anchor = null;
    this.draw();
  }

  /** @type {(event: MouseEvent) => string} */
  describe({ offsetX, offsetY }) {
    const time = this.timeAt(offsetX), slack = 1 / this.scale;
    const slice = this.lanes[Math.floor(offsetY / Timeline.ROW) - 1]?.slices.findLast(
      ({ start, length }) => start - slack <= time && time <= start + length + slack);
    if (!slice || offsetX < Timeline.MARGIN) return "";
    const subject = isJit(slice) ? frames[slice.subject].name : slice.subject < 0 ? "" : `Generation ${slice.subject}`;
    return `${subject}\n${SLICE_KINDS[slice.kind].name}: ${duration(slice.length)} at ${duration(slice.start)}`.trim();
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawAxis(pen) {
    const TICK_SPACING = 110, rough = TICK_SPACING / this.scale, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    for (let tick = Math.ceil(this.from / step); tick * step < this.to; tick++) {
      const x = Timeline.MARGIN + (tick * step - this.from) * this.scale;
      pen.fillStyle = themeColour("--rule");
      pen.fillRect(x, 0, 1, this.canvas.clientHeight);
      pen.fillStyle = themeColour("--faint");
      pen.fillText(`${whole((tick * step) / 1e3)} ms`, x + 4, Timeline.ROW / 2);
    }
  }

  /** @param {number} [dragged] how far a drag has come */
  draw(dragged) {
    const { ROW, MARGIN } = Timeline, pen = clearCanvas(this.canvas, (this.lanes.length + 1) * ROW);
    const scale = this.scale, THINNEST = 0.25, THINNEST_PAUSE = 1.5;
    this.drawAxis(pen);
    this.lanes.forEach((lane, index) => {
      const y = (index + 1) * ROW;
      pen.fillStyle = themeColour("--ink");
      pen.fillText(lane.name, 0, y + ROW / 2, MARGIN - 8);
      for (const slice of lane.slices) {
        const start = Math.max(slice.start, this.from), end = Math.min(slice.start + slice.length, this.to);
        if (end < start) continue;
        const frame = isJit(slice) ? frames[slice.subject] : null;
        const x = MARGIN + (start - this.from) * scale, width = (end - start) * scale;
        pen.fillStyle = frame && searched ? FlameGraph.colour(frame) : SLICE_KINDS[slice.kind].colour;
        pen.fillRect(x, y + 2, Math.max(width, frame ? THINNEST : THINNEST_PAUSE), ROW - 4);
        if (frame) drawLabel(pen, (frame.brief ??= briefName(frame.name)), x, y + ROW / 2, width);
      }
    });
    if (dragged !== undefined && this.anchor !== null) {
      pen.fillStyle = "#4c8dff44";
      pen.fillRect(this.anchor, 0, dragged - this.anchor, this.canvas.clientHeight);
    }
    const isWhole = this.from === 0 && this.to >= this.run.duration;
    byId("timeline-reset").disabled = isWhole;
    byId("timeline-status").textContent = isWhole ? "Drag to zoom" : `${duration(this.from)} to ${duration(this.to)}`;
  }
}

/** A column with a `spell` holds numbers. @typedef {{title: string, key: string, spell?: (value: number) => string}} Column */

class Table {
  static PAGE = 25;
  limit = Table.PAGE;

  /** @param {string} id @param {any[]} rows @param {Column[]} columns @param {number} sortedBy */
  constructor(id, rows, columns, sortedBy) {
    const section = byId(id), table = add(section, "table"), head = add(add(table, "thead"), "tr");
    section.hidden = !rows.length;
    this.rows = rows;
    this.columns = columns;
    this.body = add(table, "tbody");
    this.count = add(section, "span", "", "count");
    this.more = add(section, "button", "Show more");
    this.more.onclick = () => ((this.limit *= 4), this.draw());
    this.headings = columns.map((column, index) => {
      const heading = add(head, "th", "", this.classOf(column));
      add(heading, "button", column.title).onclick = () => this.sort(index);
      return heading;
    });
    this.sort(sortedBy);
  }

  /** @type {(column: Column) => string} */
  classOf(column) {
    return column.spell ? "number" : column === this.columns[0] ? "" : column.key;
  }

  /** @param {number} index */
  sort(index) {
    const { key, spell } = this.columns[index], before = this.headings[index].getAttribute("aria-sort");
    const descends = before ? before === "ascending" : Boolean(spell);
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[index].setAttribute("aria-sort", descends ? "descending" : "ascending");
    this.rows.sort((a, b) => (Number(a[key] > b[key]) - Number(a[key] < b[key])) * (descends ? -1 : 1));
    this.draw();
  }

  draw() {
    const rows = searched ? this.rows.filter(matches) : this.rows;
    this.body.replaceChildren();
    for (const row of rows.slice(0, this.limit)) {
      const line = add(this.body, "tr", "", row.inflated ? "inflated" : "");
      for (const column of this.columns)
        add(line, "td", column.spell?.(row[column.key]) ?? (row[column.key] || "[none]"), this.classOf(column));
      line.title = [row.name, row.inflated ? INFLATED : ""].filter(Boolean).join("\n");
      if (row.inflated) line.firstChild.prepend("* ");
    }
    this.count.textContent = `${whole(Math.min(this.limit, rows.length))} of ${whole(rows.length)}`;
    this.more.hidden = rows.length <= this.limit;
  }
}

function compiledMethods() {
  const methods = new Map();
  for (const slice of data.runs.flatMap((/** @type {any} */ run) => run.slices).filter(isJit)) {
    const { name, assembly } = frames[slice.subject];
    if (!methods.has(slice.subject))
      methods.set(slice.subject, { name, assembly, start: slice.start, firstTime: 0, laterTime: 0 });
    methods.get(slice.subject)[slice.kind === FIRST_CALL ? "firstTime" : "laterTime"] += slice.length;
  }
  return [...methods.values()];
}

const running = sum(stacks, "running");
const sampled = running + sum(stacks, "native") + sum(stacks, "waiting") + sum(stacks, "bridge");

function makeTables() {
  const named = [{ title: "Method", key: "name" }, { title: "Assembly", key: "assembly" }];
  /** @type {(samples: number) => string} */
  const share = (samples) => percent(samples, running);
  return [
    new Table("hot", frames.filter((frame) => frame.wallTotal && frame.name !== CUT).sort((a, b) => b.total - a.total), [
      ...named,
      { title: "Self", key: "self", spell: share },
      { title: "Total", key: "total", spell: share },
      { title: "Self, wall", key: "wallSelf", spell: sampledTime },
      { title: "Total, wall", key: "wallTotal", spell: sampledTime },
    ], 2),
    new Table("assemblies", assemblies, [
      named[1],
      { title: "JIT time", key: "jitTime", spell: jitTime },
      { title: "Compiled", key: "jitted", spell: jitCount },
      { title: "Generic", key: "generic", spell: jitCount },
      { title: "Precompiled", key: "precompiled", spell: ifRecorded(recorded.precompiled, whole) },
      { title: "Later tiers", key: "recompileTime", spell: jitTime },
    ], 1),
    new Table("compiled", compiledMethods(), [
      ...named,
      { title: "First call", key: "firstTime", spell: duration },
      { title: "Later tiers", key: "laterTime", spell: duration },
      { title: "At", key: "start", spell: duration },
    ], 2),
  ];
}

function summarise() {
  const title = traces.length === 1 ? traces[0].name : `${traces.length} traces`;
  byId("title").textContent = title;
  document.title = `${title} · netpgo`;
  const figures = [
    ["Recorded", duration(sum(traces, "duration")), `${whole(sum(traces, "events"))} events`],
    ["Running", sampled ? sampledTime(running) : NOT_RECORDED, sampled && `${whole(running)} of ${whole(sampled)} samples`],
    [SLICE_KINDS[0].name, jitTime(jit.jitTime), recorded.jit && `${whole(jit.jitted)} methods`,
      recorded.precompiled && `${whole(jit.precompiled)} precompiled`],
    [SLICE_KINDS[1].name, jitTime(jit.recompileTime), recorded.jit && `${whole(jit.recompiled)} compilations`],
    ["GC pauses", ifRecorded(recorded.pauses, duration)(pauses.gcTime), recorded.pauses && `${whole(pauses.collections)} in all`],
  ];
  if (pauses.rounds || sum(stacks, "bridge"))
    figures.push(["Weak references waited", ifRecorded(sampled, sampledTime)(sum(stacks, "bridge")),
      pauses.rounds && `${whole(pauses.rounds)} bridge rounds, ${duration(pauses.bridgeTime)}`]);
  for (const [term, ...values] of figures) {
    const figure = add(byId("summary"), "div");
    add(figure, "dt", term);
    for (const value of values) if (value) add(figure, "dd", value);
  }
}

function addNotes() {
  const lost = sum(traces, "lost"), cut = frames.find((frame) => frame.name === CUT)?.total;
  const inflated = sum(frames.filter((frame) => frame.inflated), "self");
  const notes = [
    ...traces.filter((trace) => trace.damage).map((trace) => `${trace.name}: ${trace.damage}.`),
    lost && `Lost events: ${whole(lost)}.`,
    !sampled && "There are no samples. Collect with the provider Microsoft-DotNETCore-SampleProfiler.",
    inflated && `* ${INFLATED}: ${percent(inflated, running)} of running samples.`,
    cut && `${percent(cut, running)} of running samples lack their outer frames: the runtime keeps 100.`,
  ];
  for (const note of notes) if (note) add(byId("notes"), "li", note);
}

summarise();
addNotes();
if (!running) byId("states").value = "wall";
const hasSlices = data.runs.some((/** @type {any} */ run) => run.slices.length);
byId("flame-section").hidden = !sampled;
byId("timeline-section").hidden = !hasSlices;
const views = [...(sampled ? [new FlameGraph()] : []), ...(hasSlices ? [new Timeline()] : []), ...makeTables()];
const drawAll = () => views.forEach((view) => view.draw());
byId("search").oninput = () => {
  searched = byId("search").value.trim().toLowerCase();
  drawAll();
};
addEventListener("resize", drawAll);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
drawAll();
