// The JSON that src/report/html.c writes, as objects. The scripts run as one, in that file's order.
// Names come from a trace, so they reach the page only as textContent or as canvas text.
"use strict";

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** @type {(flat: any[] | undefined, ...columns: string[]) => any[]} */
function rowsOf(flat = [], ...columns) {
  const rows = [];
  for (let at = 0; at < flat.length; ) {
    /** @type {Record<string, any>} */
    const row = {};
    for (const column of columns) row[column] = flat[at++];
    rows.push(row);
  }
  return rows;
}

/** @type {(rows: any[], column: string) => number} */
const sum = (rows, column) => rows.reduce((total, row) => total + row[column], 0);

const WEIGHT = { running: 0, native: 1, waiting: 2, bridge: 3, exception: 4, allocation: 5, lock: 6, assembly: 7, type: 8 };
const SLICE = { firstCall: 0, laterTier: 1, gc: 2, bridge: 3, assembly: 4, precompiled: 5 };
const CUT = "[stack cut at 100 frames]";

const methods = rowsOf(data.frames, "name", "assembly");
const TRACE_COLUMNS = ["name", "damage", "duration", "events", "lost"];
const traces = rowsOf(data.traces, ...TRACE_COLUMNS), baseline = rowsOf(data.baseline, ...TRACE_COLUMNS);
const runs = rowsOf(data.runs, "trace", "name", "duration", "step", "slices");
for (const run of runs) run.slices = rowsOf(run.slices, "kind", "time", "length", "thread", "subject", "generic");
const threads = rowsOf(data.threads, "run", "name");
const weights = rowsOf(data.weights, "kind", "time", "thread", "node", "subject", "site", "count", "amount");
const [pauses] = rowsOf(data.pauses, "collections", "gcTime", "rounds", "bridgeTime");
const [recorded] = rowsOf(data.recorded, "runs", "precompiled", "jit", "jitTimes", "pauses");
const [allJit, ...allAssemblies] = rowsOf(
  data.jit, "name", "precompiled", "jitted", "generic", "jitTime", "recompiled", "recompileTime");
const kindsPresent = new Set(weights.map((weight) => weight.kind));
const hasSamples = [WEIGHT.running, WEIGHT.native, WEIGHT.waiting, WEIGHT.bridge].some((kind) => kindsPresent.has(kind));

/** @type {(slice: {kind: number}) => boolean} */
const isJit = (slice) => slice.kind <= SLICE.laterTier;

/** The call tree. Node 0 is the root, and a caller has a lower number than its callees. */
const tree = {
  /** @type {number[]} */ parent: [-1],
  /** @type {number[]} */ frame: [methods.push({ name: "[all]", assembly: "" }) - 1],
  /** @type {number[]} */ depth: [0],
  /** @type {number[][]} */ children: [[]],

  /** @type {(parent: number, frame: number) => number} */
  add(parent, frame) {
    this.parent.push(parent);
    this.frame.push(frame);
    this.depth.push(this.depth[parent] + 1);
    this.children[parent].push(this.children.length);
    return this.children.push([]) - 1;
  },

  /** @type {Map<string, number>} */ labels: new Map(),

  // The node for a frame that is no method, on top of `parent`.
  /** @type {(parent: number, name: string) => number} */
  label(parent, name) {
    const frame = this.labels.get(name) ?? methods.push({ name, assembly: "" }) - 1;
    this.labels.set(name, frame);
    return this.children[parent].find((child) => this.frame[child] === frame) ?? this.add(parent, frame);
  },
};

for (let at = 0; at < data.stacks.length; at += 2) tree.add(data.stacks[at], data.stacks[at + 1]);
const STATE_LABELS = ["", "[native code]", "[waiting]", "[waiting for the GC bridge]"];
for (const weight of weights) {
  const label = STATE_LABELS[weight.kind] || (weight.node ? "" : "[no stack]");
  if (label) weight.node = tree.label(weight.node, label);
}
const ALL_NATIVE_CODE = tree.label(0, STATE_LABELS[WEIGHT.native]);

/** Whether no caller of a node has its frame. A total counts only those, so recursion counts once. */
const isOutermost = (() => {
  const flags = new Uint8Array(tree.frame.length), onPath = new Uint32Array(methods.length);
  for (const pending = [0]; pending.length; ) {
    const node = /** @type {number} */ (pending.pop());
    if (node < 0) {
      onPath[tree.frame[~node]]--;
      continue;
    }
    flags[node] = Number(!onPath[tree.frame[node]]++);
    pending.push(~node);
    for (const child of tree.children[node]) pending.push(child);
  }
  return flags;
})();
