// Which tables there are. A section that the trace has nothing for stays hidden.

/** @type {(title: string) => Column} */
const nameColumn = (title) => ({ title, key: "name" });
const ASSEMBLY_COLUMN = { title: "Assembly", key: "assembly", minor: true };
/** @type {(value: number) => string} */
const measured = (value) => MEASURES[chosen.measure].spell(value);

/** @type {(section: string, isShown: any, make: () => Table[]) => Table[]} */
function tablesIf(section, isShown, make) {
  byId(section).hidden = !isShown;
  return isShown ? make() : [];
}

function hotTables() {
  /** @type {(value: number) => string} */
  const share = (value) => percent(value, nodeSums().total[0]);
  const callColumns = [
    { title: "Share", key: "total", spell: (/** @type {number} */ value) => percent(value, callSums().total) },
    { title: "Amount", key: "total", spell: measured, minor: true },
  ];
  return [
    new Table("hot", methodSums, [
      nameColumn("Method"), ASSEMBLY_COLUMN,
      { title: "Self", key: "self", spell: share },
      { title: "Total", key: "total", spell: share },
      { title: "In itself", key: "self", spell: measured, minor: true },
      { title: "In all", key: "total", spell: measured, minor: true },
    ]),
    new Table("callers", () => callSums().callers, [nameColumn("Called by"), ...callColumns], { searches: false }),
    new Table("callees", () => callSums().callees, [nameColumn("Calls"), ...callColumns], { searches: false }),
  ];
}

function drawChosenMethod() {
  byId("calls").hidden = chosen.method < 0;
  if (chosen.method < 0) return;
  const { self, total } = callSums();
  byId("calls-title").textContent = methods[chosen.method].name;
  byId("calls-status").textContent =
    `${measured(total)}, which is ${percent(total, nodeSums().total[0])} of all; ${percent(self, total)} of that in itself`;
}

/** @type {(section: string, kind: number, columns: Column[], subject?: string) => Table[]} */
const costTables = (section, kind, columns, subject) => tablesIf(section, kindsPresent.has(kind), () => [
  ...(subject ? [new Table(`${section}-subjects`, costSums([kind], "subject"), [nameColumn(subject), ...columns])] : []),
  ...(byId(`${section}-sites`) ? [new Table(`${section}-sites`, costSums([kind], "site"), [nameColumn("Call site"), ...columns])] : []),
]);

/** @type {(section: string, flat: any[] | undefined) => Table[]} */
const changeTables = (section, flat) => tablesIf(section, flat, () => {
  const rows = rowsOf(flat, "name", "assembly", "before", "after");
  for (const row of rows) row.change = row.after - row.before;
  return [new Table(section, () => rows, [
    nameColumn("Method"), ASSEMBLY_COLUMN,
    { title: "Change", key: "change", spell: (value) => (value > 0 ? "+" : "") + duration(value) },
    { title: "Before", key: "before", spell: duration, minor: true },
    { title: "After", key: "after", spell: duration, minor: true },
  ])];
});

function makeTables() {
  const time = { title: "Time", key: "amount", spell: duration };
  /** @type {(title: string, minor?: boolean) => Column} */
  const count = (title, minor = true) => ({ title, key: "count", spell: whole, minor });
  return [
    ...tablesIf("hot", measuresPresent.length, hotTables),
    ...changeTables("hot-changes", data.hotChanges),
    ...changeTables("jit-changes", data.jitChanges),
    ...costTables("allocations", WEIGHT.allocation, [{ title: "Bytes", key: "amount", spell: megabytes }, count("Samples")], "Type"),
    ...costTables("locks", WEIGHT.lock, [time, count("Waits")]),
    ...costTables("exceptions", WEIGHT.exception, [count("Thrown", false)], "Type"),
    ...costTables("assembly-loads", WEIGHT.assembly, [time, count("Loads")], "Assembly"),
    ...costTables("type-loads", WEIGHT.type, [time, count("Loads")], "Type"),
    ...tablesIf("assemblies", allAssemblies.length, () => [new Table("assemblies", assemblySums, [
      nameColumn("Assembly"),
      { title: "JIT time", key: "jitTime", spell: jitTime },
      { title: "Compiled", key: "jitted", spell: jitCount },
      { title: "Generic", key: "generic", spell: jitCount, minor: true },
      { title: "Precompiled", key: "precompiled", spell: ifRecorded(recorded.precompiled, whole), minor: true },
      { title: "Later tiers", key: "recompileTime", spell: jitTime, minor: true },
    ])]),
    ...tablesIf("compiled", runs.some((run) => run.slices.some(isJit)), () => [new Table("compiled", compiledMethods, [
      nameColumn("Method"), ASSEMBLY_COLUMN,
      { title: "First call", key: "self", spell: jitTime },
      { title: "Later tiers", key: "total", spell: jitTime, minor: true },
      { title: "At", key: "time", spell: duration, minor: true },
    ])]),
  ];
}
