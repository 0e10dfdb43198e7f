// One run over time: the chosen measure, compilations, loads and pauses. Dragging chooses a span.

const SLICE_KINDS = [
  { name: "JIT for a first call", colour: "#f0a04b" },
  { name: "JIT for a later tier", colour: "#7fc6a4" },
  { name: "GC pause", colour: "#e5646e" },
  { name: "GC bridge", colour: "#a98be0" },
  { name: "Assembly load", colour: "#7fb2e5" },
];

/** @typedef {{name: string, thread: number, slices: any[]}} Lane */

class Timeline {
  static ROW = 20;
  static HEADER_ROWS = 2; // the axis, and the measure
  static MOST_THREADS = 8;
  canvas = byId("timeline");
  /** @type {number | null} where a drag began */
  anchor = null;
  /** @type {any} the slice that the keyboard is at */
  cursor = null;

  lanes = dependingOn(["run", "thread"], () => {
    /** @type {Map<string, Lane>} */
    const lanes = new Map();
    for (const slice of this.run.slices) {
      const thread = isJit(slice) ? slice.thread : -1, name = threads[thread]?.name ?? SLICE_KINDS[slice.kind]?.name;
      if (!name || (!isOfChosenThreads(slice) && slice.kind !== SLICE.gc && slice.kind !== SLICE.bridge)) continue;
      if (!lanes.has(name)) lanes.set(name, { name, thread, slices: [] });
      lanes.get(name)?.slices.push(slice);
    }
    const all = [...lanes.values()], busiest = all.filter((lane) => lane.thread >= 0);
    busiest.sort((a, b) => sum(b.slices, "length") - sum(a.slices, "length"));
    const slices = busiest.splice(Timeline.MOST_THREADS).flatMap((lane) => lane.slices);
    return [...busiest, ...(slices.length ? [{ name: "Other threads", thread: -1, slices }] : []), ...all.filter((lane) => lane.thread < 0)];
  });

  constructor() {
    const kinds = new Set(runs.flatMap((run) => run.slices).map((slice) => slice.kind));
    for (const { name, colour } of SLICE_KINDS.filter((_, kind) => kinds.has(kind))) {
      const entry = add(byId("legend"), "span");
      add(entry, "i").style.background = colour;
      entry.append(name);
    }
    byId("timeline-reset").onclick = () => choose({ from: 0, to: Infinity });
    this.canvas.onpointerdown = (/** @type {PointerEvent} */ event) => {
      this.anchor = event.offsetX;
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = (/** @type {PointerEvent} */ event) =>
      this.anchor === null ? showTip(event, this.describe(this.sliceAt(event))) : this.draw(event.offsetX);
    this.canvas.onpointerup = (/** @type {PointerEvent} */ event) => this.endDrag(event);
    this.canvas.onpointercancel = () => ((this.anchor = null), this.draw());
    this.canvas.onpointerleave = hideTip;
    this.canvas.onblur = () => ((this.cursor = null), this.draw());
    onKeys(this.canvas, {
      "+": () => this.moveEnds(0.25, -0.25), "=": () => this.moveEnds(0.25, -0.25), "-": () => this.moveEnds(-0.5, 0.5),
      ArrowLeft: () => this.moveEnds(-0.25, -0.25), ArrowRight: () => this.moveEnds(0.25, 0.25),
      ArrowUp: () => this.step(-1), ArrowDown: () => this.step(1),
      Escape: () => choose({ from: 0, to: Infinity }),
    });
  }

  get run() {
    return runs[Math.max(chosen.run, 0)];
  }

  get margin() {
    return Math.min(190, this.canvas.clientWidth / 4);
  }

  get end() {
    return Math.max(Math.min(chosen.to, this.run.duration), chosen.from + 1);
  }

  get scale() {
    return (this.canvas.clientWidth - this.margin) / (this.end - chosen.from);
  }

  /** @type {(x: number) => number} */
  timeAt(x) {
    return Math.min(this.end, chosen.from + Math.max(0, x - this.margin) / this.scale);
  }

  // Samples are summed by the run's step, so a span is whole steps.
  /** @type {(from: number, to: number, isSmall?: boolean) => void} */
  chooseSpan(from, to, isSmall = false) {
    const { step, duration: last } = this.run, start = Math.max(0, Math.floor(from / step) * step);
    choose({ from: start, to: to >= last ? Infinity : Math.max(Math.ceil(to / step) * step, start + step) }, isSmall);
  }

  // Each by that share of the span.
  /** @type {(left: number, right: number) => void} */
  moveEnds(left, right) {
    const length = this.end - chosen.from, from = chosen.from + left * length, to = this.end + right * length;
    const overshoot = Math.min(from, 0) || Math.max(to - this.run.duration, 0);
    this.chooseSpan(from - overshoot, to - overshoot, true);
  }

  // Through the slices in view, longest first.
  /** @param {number} step */
  step(step) {
    const slices = this.lanes().flatMap((lane) => lane.slices).filter((slice) => this.isInView(slice));
    slices.sort((a, b) => b.length - a.length);
    this.cursor = slices[slices.indexOf(this.cursor) + step] ?? this.cursor;
    this.draw();
  }

  /** @type {(slice: any) => boolean} */
  isInView(slice) {
    return slice.time + slice.length >= chosen.from && slice.time <= this.end;
  }

  /** @type {(event: MouseEvent) => Lane | undefined} */
  laneAt({ offsetY }) {
    return this.lanes()[Math.floor(offsetY / Timeline.ROW) - Timeline.HEADER_ROWS];
  }

  // A click on a thread's name chooses it.
  /** @param {PointerEvent} event */
  endDrag(event) {
    const x = event.offsetX, anchor = this.anchor ?? x, SHORTEST_DRAG = 4, thread = this.laneAt(event)?.thread ?? -1;
    this.anchor = null;
    if (Math.abs(x - anchor) > SHORTEST_DRAG && Math.max(x, anchor) > this.margin)
      this.chooseSpan(this.timeAt(Math.min(x, anchor)), this.timeAt(Math.max(x, anchor)));
    else if (x < this.margin && thread >= 0) choose({ run: threads[thread].run, thread });
    else this.draw();
  }

  /** @type {(event: MouseEvent) => any} */
  sliceAt(event) {
    const at = this.timeAt(event.offsetX), slack = 1 / this.scale;
    if (event.offsetX < this.margin) return null;
    return this.laneAt(event)?.slices.filter(({ time, length }) => time - slack <= at && at <= time + length + slack).pop();
  }

  /** @type {(slice: any) => string} */
  describe(slice) {
    if (!slice) return "";
    const subject = isJit(slice) ? methods[slice.subject].name : slice.kind === SLICE.assembly ? data.subjects[slice.subject]
      : slice.subject < 0 ? "" : `Generation ${slice.subject}`;
    const length = isJit(slice) ? jitTime(slice.length) : duration(slice.length);
    return `${subject}\n${SLICE_KINDS[slice.kind].name}: ${length} at ${duration(slice.time)}`.trim();
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawAxis(pen) {
    const TICK_SPACING = 110, rough = TICK_SPACING / this.scale, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    for (let tick = Math.ceil(chosen.from / step); tick * step < this.end; tick++) {
      const x = this.margin + (tick * step - chosen.from) * this.scale;
      pen.fillStyle = themeColour("--rule");
      pen.fillRect(x, 0, 1, this.canvas.clientHeight);
      pen.fillStyle = themeColour("--faint");
      pen.fillText(`${whole((tick * step) / 1e3)} ms`, x + 4, Timeline.ROW / 2);
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawMeasure(pen) {
    const { ROW } = Timeline, { name, kinds, column } = MEASURES[chosen.measure], { run, margin, scale } = this;
    /** @type {Map<number, number>} */
    const sums = new Map();
    for (const weight of chosenWeights())
      if (kinds.includes(weight.kind) && weight.time >= 0 && runs[threads[weight.thread].run] === run)
        sums.set(weight.time, (sums.get(weight.time) ?? 0) + weight[column]);
    pen.fillStyle = themeColour("--ink");
    pen.fillText(sums.size ? name : "", 0, 1.5 * ROW, margin - 8);
    pen.fillStyle = themeColour("--faint");
    const most = Math.max(...sums.values());
    for (const [time, value] of sums)
      pen.fillRect(margin + (time - chosen.from) * scale, 2 * ROW - 1, run.step * scale, (-(ROW - 3) * value) / most);
  }

  /** @type {(pen: CanvasRenderingContext2D, lane: Lane, y: number) => void} */
  drawLane(pen, lane, y) {
    const { ROW } = Timeline, { margin, scale, end } = this, THINNEST = 0.25, THINNEST_PAUSE = 1.5, isMatch = matcher();
    const isSearching = Boolean(searched());
    pen.fillStyle = themeColour("--ink");
    const fits = pen.measureText(lane.name).width < 1.2 * margin;
    pen.fillText(fits ? lane.name : lane.name.replace(/ \(.*/, ""), 0, y + ROW / 2, margin - 8);
    for (const slice of lane.slices) {
      const start = Math.max(slice.time, chosen.from), width = (Math.min(slice.time + slice.length, end) - start) * scale;
      if (width < 0) continue;
      const frame = isJit(slice) ? methods[slice.subject] : null, x = margin + (start - chosen.from) * scale;
      pen.fillStyle = !frame || !isSearching ? SLICE_KINDS[slice.kind].colour : isMatch(frame) ? COLOURS.matched : COLOURS.unmatched;
      pen.fillRect(x, y + 2, Math.max(width, frame ? THINNEST : THINNEST_PAUSE), ROW - 4);
      if (frame) drawLabel(pen, frame, x, y + ROW / 2, width);
      if (slice === this.cursor) drawOutline(pen, x, y, width, ROW);
    }
  }

  /** @param {number} [dragged] how far a drag has come */
  draw(dragged) {
    const { ROW, HEADER_ROWS } = Timeline, pen = clearCanvas(this.canvas, (this.lanes().length + HEADER_ROWS) * ROW);
    this.drawAxis(pen);
    this.drawMeasure(pen);
    this.lanes().forEach((lane, index) => this.drawLane(pen, lane, (index + HEADER_ROWS) * ROW));
    if (dragged !== undefined && this.anchor !== null) {
      pen.fillStyle = "#4c8dff44";
      pen.fillRect(this.anchor, 0, dragged - this.anchor, this.canvas.clientHeight);
    }
    byId("timeline-reset").disabled = !hasSpan();
    byId("timeline-status").textContent = [
      runs.length > 1 && `${this.run.trace}: ${this.run.name}`,
      hasSpan() ? `${duration(chosen.from)} to ${duration(this.end)}` : "Drag to choose a time, or use +, - and the arrow keys",
      this.describe(this.cursor),
    ].filter(Boolean).join(" · ");
  }
}
