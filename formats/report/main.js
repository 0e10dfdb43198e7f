// The controls, and what draws when.

/** @type {(parent: Element, name: string, value: string) => void} */
const addOption = (parent, name, value) => void (add(parent, "option", name).value = value);

function makeControls() {
  for (const key of measuresPresent) addOption(byId("measure"), MEASURES[key].name, key);
  byId("measure").hidden = !measuresPresent.length;
  byId("measure").onchange = () => choose({ measure: byId("measure").value, focus: 0 });
  addOption(byId("threads"), runs.length > 1 ? "All runs" : "All threads", "-1 -1");
  const lists = runs.map((run, index) => {
    if (runs.length === 1) return byId("threads");
    const group = Object.assign(add(byId("threads"), "optgroup"), { label: `${run.trace}: ${run.name}` });
    addOption(group, `All threads of ${run.name}`, `${index} -1`);
    return group;
  });
  threads.forEach(({ run, name }, index) => addOption(lists[run], name, `${run} ${index}`));
  byId("threads").onchange = () => {
    const [run, thread] = byId("threads").value.split(" ").map(Number);
    choose({ run, thread });
  };
  byId("span").onclick = () => choose({ from: 0, to: Infinity });
  byId("calls-close").onclick = () => choose({ method: -1 });
  byId("search").oninput = () => choose({ search: byId("search").value }, true);
  byId("search").onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter") flameGraph?.goToMatch(event.shiftKey ? -1 : 1);
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
}

function drawControls() {
  byId("measure").value = chosen.measure;
  byId("threads").value = `${chosen.run} ${chosen.thread}`;
  if (byId("search").value !== chosen.search) byId("search").value = chosen.search;
  byId("span").hidden = !hasSpan();
  byId("span").textContent = `${duration(chosen.from)} to ${chosen.to < Infinity ? duration(chosen.to) : "the end"} ×`;
}

byId("flame-section").hidden = !measuresPresent.length;
byId("timeline-section").hidden = !runs.length;
const flameGraph = measuresPresent.length ? new FlameGraph() : null;
const views = [flameGraph, runs.length ? new Timeline() : null, ...makeTables()];

function drawAll() {
  drawControls();
  drawSummary();
  drawChosenMethod();
  for (const view of views) view?.draw();
}

drawTitle();
drawNotes();
makeControls();
followers.push(drawAll);
addEventListener("resize", drawAll);
addEventListener("pageshow", drawControls);
matchMedia("(prefers-color-scheme: dark)").onchange = drawAll;
drawAll();
