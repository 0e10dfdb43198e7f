// What the reader has chosen. Controls only show it and views only follow it, and it lives in the
// browser's history, so Back undoes a choice.

/** @typedef {{name: string, kinds: number[], column: string, spell: (value: number) => string}} Measure */

/** @type {Record<string, Measure>} */
const MEASURES = {
  running: { name: "Running", kinds: [WEIGHT.running, WEIGHT.native], column: "count", spell: sampledTime },
  wall: { name: "All threads, also waiting", kinds: [0, 1, 2, 3], column: "count", spell: sampledTime },
  allocations: { name: "Allocated bytes", kinds: [WEIGHT.allocation], column: "amount", spell: megabytes },
  locks: { name: "Waiting for locks", kinds: [WEIGHT.lock], column: "amount", spell: duration },
  exceptions: { name: "Exceptions thrown", kinds: [WEIGHT.exception], column: "count", spell: whole },
};
const measuresPresent = Object.keys(MEASURES).filter((key) =>
  key === "running" ? kindsPresent.has(WEIGHT.running) : MEASURES[key].kinds.some((kind) => kindsPresent.has(kind)));

/** A run, a thread or a method of -1 is none. `focus` is the node that the flame graph is zoomed to. */
const NOTHING_CHOSEN = {
  measure: measuresPresent[0] ?? "running", run: -1, thread: -1, from: 0, to: Infinity, focus: 0, method: -1, search: "",
  page: `${tree.frame.length} ${weights.length}`, // a file can be written anew under its history
};
/** @type {() => typeof NOTHING_CHOSEN} */
const remembered = () => (history.state?.page === NOTHING_CHOSEN.page ? history.state : NOTHING_CHOSEN);
let chosen = remembered();
/** @type {(() => void)[]} */
const followers = [];

// A small step, such as a key, replaces the latest in the history.
/** @type {(change: Partial<typeof chosen>, isSmall?: boolean) => void} */
function choose(change, isSmall = false) {
  chosen = { ...chosen, ...change };
  history[isSmall ? "replaceState" : "pushState"](chosen, "");
  followers.forEach((follow) => follow());
}

addEventListener("popstate", () => {
  chosen = remembered();
  followers.forEach((follow) => follow());
});

const hasSpan = () => chosen.from > 0 || chosen.to < Infinity;
const isNarrowed = () => chosen.run >= 0 || hasSpan();

/** @type {(row: {thread: number}) => boolean} */
const isOfChosenThreads = ({ thread }) =>
  chosen.thread >= 0 ? thread === chosen.thread : chosen.run < 0 || threads[thread]?.run === chosen.run;
/** @type {(row: {thread: number, time: number}) => boolean} */
const isChosen = (row) => isOfChosenThreads(row) && (!hasSpan() || (chosen.from <= row.time && row.time < chosen.to));

// Computes again only when one of those choices has changed.
/** @type {<T>(keys: (keyof typeof chosen)[], compute: () => T) => () => T} */
function dependingOn(keys, compute) {
  /** @type {any} */
  let value, known = "";
  return () => {
    const key = JSON.stringify(keys.map((each) => chosen[each]));
    if (key !== known) [known, value] = [key, compute()];
    return value;
  };
}

/** Takes a name, or a whole row, as `report topN` prints it. */
const searched = dependingOn(["search"], () =>
  chosen.search.replace(/^[\s\d.]*%[\s\d.%]*\s/, "").trim().replace(/\(\.\.\.\)$/, "(").toLowerCase());

/** @type {() => (row: {name: string, assembly?: string, key?: string}) => boolean} */
function matcher() {
  const text = searched();
  return (row) => (row.key ??= `${row.name} ${row.assembly ?? ""}`.toLowerCase()).includes(text);
}
