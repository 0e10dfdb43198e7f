// Spelling numbers and names, and putting text into the page.

const NUMBERS = new Intl.NumberFormat("en-US");
/** @type {(value: number) => string} */
const whole = (value) => NUMBERS.format(value);
/** @type {(part: number, all: number) => string} */
const percent = (part, all) => `${(all ? (100 * part) / all : 0).toFixed(1)}%`;
/** @type {(microseconds: number) => string} */
const duration = (microseconds) =>
  Math.abs(microseconds) >= 1e6 ? `${(microseconds / 1e6).toFixed(2)} s`
    : `${(microseconds / 1e3).toFixed(Math.abs(microseconds) < 1e4 ? 2 : 1)} ms`;
/** @type {(samples: number) => string} */
const sampledTime = (samples) => duration((samples * data.interval) / 1e3);
/** @type {(bytes: number) => string} */
const megabytes = (bytes) => (bytes >= 1e9 ? `${(bytes / 1e9).toFixed(2)} GB` : `${(bytes / 1e6).toFixed(1)} MB`);
const NOT_RECORDED = "not recorded";
/** @type {(isRecorded: any, spell: (value: number) => string) => (value: number) => string} */
const ifRecorded = (isRecorded, spell) => (isRecorded ? spell : () => NOT_RECORDED);
const jitTime = ifRecorded(recorded.jitTimes, duration), jitCount = ifRecorded(recorded.jit, whole);
const UNDER = "[under ";

// What comes before the type, the type, the method, and what follows.
/** @type {(name: string) => string[]} */
function partsOf(name) {
  if (name.startsWith(UNDER)) {
    const [, type, method, rest] = partsOf(name.slice(UNDER.length));
    return ["", UNDER + type, method, rest];
  }
  const dots = [-1, -1];
  let end = 0;
  for (let depth = 0; end < name.length && (depth || name[end] !== "("); end++) {
    depth += Number(name[end] === "<") - Number(name[end] === ">");
    if (!depth && name[end] === "." && name[end - 1] !== "." && name[0] !== "[") dots.push(end);
  }
  const [type, method] = dots.slice(-2).map((dot) => dot + 1);
  return [name.slice(0, type), name.slice(type, method), name.slice(method, end), name.slice(end)];
}

// "Type.Method": what fits in a box.
/** @type {(frame: {name: string, brief?: string}) => string} */
const briefName = (frame) =>
  (frame.brief ??= partsOf(frame.name).slice(1, 3).join("") + (frame.name.startsWith(UNDER) ? "]" : ""));

/** @type {(parent: Element, tag: string, text?: string, className?: string) => any} */
function add(parent, tag, text = "", className = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  if (className) child.className = className;
  return child;
}

// In parts, so that where room is short the method's own name is the last to be cut.
/** @type {(parent: Element, name: string) => void} */
function addName(parent, name) {
  const classes = ["namespace", "type", "method", "parameters"];
  partsOf(name).forEach((part, index) => part && add(parent, "span", part, classes[index]));
}
