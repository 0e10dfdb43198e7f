// The title, the figures at the top, and the notes, which are those of the text reports.

/** @type {(list: any[]) => string} */
const nameOfTraces = (list) => (list.length === 1 ? list[0].name : `${list.length} traces`);

function drawTitle() {
  byId("title").textContent = nameOfTraces(traces);
  document.title = `${nameOfTraces(traces)} · netpgo`;
  for (const label of document.querySelectorAll(".baseline")) label.textContent = nameOfTraces(baseline);
}

/** Each is a term and its values, of which the false are left out. */
function figures() {
  /** @type {(column: string, ...kinds: number[]) => number} */
  const weigh = (column, ...kinds) => sum(chosenWeights().filter((weight) => kinds.includes(weight.kind)), column);
  /** @type {(column: string) => number} */
  const jit = (column) => (isNarrowed() ? sum(assemblySums(), column) : allJit[column]);
  const { collections, gcTime, rounds, bridgeTime } = pauseSums(), native = weigh("count", WEIGHT.native);
  return [
    ["Recorded", duration(sum(traces, "duration")), `${whole(sum(traces, "events"))} events`],
    ["Running", ifRecorded(hasSamples, sampledTime)(weigh("count", WEIGHT.running)), native && `${sampledTime(native)} in native code`],
    [SLICE_KINDS[SLICE.firstCall].name, jitTime(jit("jitTime")), recorded.jit && `${whole(jit("jitted"))} methods`,
      recorded.precompiled && `${whole(jit("precompiled"))} precompiled`],
    [SLICE_KINDS[SLICE.laterTier].name, jitTime(jit("recompileTime")), recorded.jit && `${whole(jit("recompiled"))} compilations`],
    ["GC pauses", ifRecorded(recorded.pauses, duration)(gcTime), recorded.pauses && `${whole(collections)} in all`],
    ["Allocated", ifRecorded(kindsPresent.has(WEIGHT.allocation), megabytes)(weigh("amount", WEIGHT.allocation))],
    ...(pauses.rounds || kindsPresent.has(WEIGHT.bridge)
      ? [["Weak references waited", ifRecorded(hasSamples, sampledTime)(weigh("count", WEIGHT.bridge)),
        pauses.rounds && `${whole(rounds)} bridge rounds, ${duration(bridgeTime)}`]] : []),
  ];
}

const drawSummary = dependingOn(SCOPE, () => {
  byId("summary").replaceChildren();
  for (const [term, ...values] of figures()) {
    const figure = add(byId("summary"), "div");
    add(figure, "dt", term);
    for (const value of values) if (value) add(figure, "dd", value);
  }
});

function drawNotes() {
  const lost = sum(traces, "lost"), MOST_RUNS_IN_DETAIL = 20;
  const notes = [
    ...[...traces, ...baseline].filter((trace) => trace.damage).map((trace) => `${trace.name}: ${trace.damage}.`),
    lost && `Lost events: ${whole(lost)}.`,
    ...data.sampleNotes,
    ...data.startupNotes,
    runs.length === MOST_RUNS_IN_DETAIL && recorded.runs > runs.length &&
      `Threads, times and compiled methods are those of the first ${runs.length} runs.`,
  ];
  for (const note of notes) if (note) add(byId("notes"), "li", note);
  byId("allocation-notes").textContent = data.allocationNotes.join(" ");
}
