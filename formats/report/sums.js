// Sums over what is chosen.

/** @type {(keyof typeof chosen)[]} */
const SCOPE = ["run", "thread", "from", "to"];
const chosenWeights = dependingOn(SCOPE, () => weights.filter(isChosen));

/** A pause holds every thread of its run. */
const chosenSlices = dependingOn(SCOPE, () =>
  runs.flatMap((run, index) => (chosen.run >= 0 && chosen.run !== index ? [] : run.slices.filter((/** @type {any} */ slice) =>
    slice.kind === SLICE.gc || slice.kind === SLICE.bridge
      ? chosen.from <= slice.time && slice.time < chosen.to : isChosen(slice)))));

/** The chosen measure by node. While only running threads count, native code is one box at the root. */
const nodeSums = dependingOn([...SCOPE, "measure"], () => {
  const { kinds, column } = MEASURES[chosen.measure], self = new Float64Array(tree.frame.length);
  for (const weight of chosenWeights())
    if (kinds.includes(weight.kind))
      self[chosen.measure === "running" && weight.kind === WEIGHT.native ? ALL_NATIVE_CODE : weight.node] += weight[column];
  const total = self.slice();
  for (let node = total.length - 1; node; node--) total[tree.parent[node]] += total[node];
  return { self, total };
});

/** @type {(sums: Map<number, any>, frame: number) => any} */
function rowOfFrame(sums, frame) {
  if (!sums.has(frame)) {
    const { name, assembly, key } = methods[frame];
    sums.set(frame, { frame, name, assembly, key, self: 0, total: 0 });
  }
  return sums.get(frame);
}

const methodSums = dependingOn([...SCOPE, "measure"], () => {
  const { self, total } = nodeSums(), sums = new Map();
  for (let node = 1; node < total.length; node++) {
    if (!total[node]) continue;
    const row = rowOfFrame(sums, tree.frame[node]);
    row.self += self[node];
    if (isOutermost[node]) row.total += total[node];
  }
  return [...sums.values()].filter((row) => row.name !== CUT);
});

// Whether the same call is made further out too.
/** @type {(node: number) => boolean} */
function repeatsCall(node) {
  const { frame, parent } = tree;
  for (let outer = parent[node]; !isOutermost[node] && outer; outer = parent[outer])
    if (frame[outer] === frame[node] && frame[parent[outer]] === frame[parent[node]]) return true;
  return false;
}

const callSums = dependingOn([...SCOPE, "measure", "method"], () => {
  const { self, total } = nodeSums(), callers = new Map(), callees = new Map(), own = { self: 0, total: 0 };
  for (let node = 1; chosen.method >= 0 && node < total.length; node++) {
    const frame = tree.frame[node], caller = tree.frame[tree.parent[node]];
    if (!total[node] || (frame !== chosen.method && caller !== chosen.method)) continue;
    if (frame === chosen.method) own.self += self[node];
    if (frame === chosen.method && isOutermost[node]) own.total += total[node];
    if (repeatsCall(node)) continue;
    if (frame === chosen.method && tree.parent[node]) rowOfFrame(callers, caller).total += total[node];
    if (caller === chosen.method) rowOfFrame(callees, frame).total += total[node];
  }
  return { callers: [...callers.values()], callees: [...callees.values()], ...own };
});

/** @type {(kinds: number[], by: "subject" | "site") => () => any[]} */
const costSums = (kinds, by) => dependingOn(SCOPE, () => {
  const sums = new Map();
  for (const weight of chosenWeights()) {
    const id = weight[by];
    if (!kinds.includes(weight.kind)) continue;
    const named = by === "subject" ? { name: data.subjects[id] } : { frame: id, name: methods[id]?.name ?? "" };
    if (!sums.has(id)) sums.set(id, { ...named, count: 0, amount: 0 });
    sums.get(id).count += weight.count;
    sums.get(id).amount += weight.amount;
  }
  return [...sums.values()];
});

const compiledMethods = dependingOn(SCOPE, () => {
  const sums = new Map();
  for (const slice of chosenSlices().filter(isJit)) {
    const row = rowOfFrame(sums, slice.subject);
    row.time ??= slice.time;
    row[slice.kind === SLICE.firstCall ? "self" : "total"] += slice.length;
  }
  return [...sums.values()];
});

/** With nothing chosen these are the report's own, which also cover what has no time, and every run. */
const assemblySums = dependingOn(SCOPE, () => {
  if (!isNarrowed()) return allAssemblies;
  const sums = new Map();
  for (const slice of chosenSlices()) {
    if (!isJit(slice) && slice.kind !== SLICE.precompiled) continue;
    const name = isJit(slice) ? methods[slice.subject].assembly : data.subjects[slice.subject];
    if (!sums.has(name))
      sums.set(name, { name, precompiled: 0, jitted: 0, generic: 0, jitTime: 0, recompiled: 0, recompileTime: 0 });
    const row = sums.get(name), isFirst = slice.kind === SLICE.firstCall;
    row[!isJit(slice) ? "precompiled" : isFirst ? "jitted" : "recompiled"]++;
    row[isFirst ? "jitTime" : "recompileTime"] += slice.length;
    row.generic += slice.generic;
  }
  return [...sums.values()];
});

const pauseSums = dependingOn(SCOPE, () => {
  const [gc, bridge] = [SLICE.gc, SLICE.bridge].map((kind) => chosenSlices().filter((slice) => slice.kind === kind));
  return isNarrowed()
    ? { collections: gc.length, gcTime: sum(gc, "length"), rounds: bridge.length, bridgeTime: sum(bridge, "length") } : pauses;
});
