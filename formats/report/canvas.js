// What the two graphs share: drawing, colours and the tooltip.

const FONT = "12px system-ui, sans-serif";
/** Boxes are light in either theme, and their labels dark. */
const COLOURS = { label: "#14181f", plain: "#cdd2db", unmatched: "#d5d8de", matched: "#f08ad8", caller: "#b4bcc9" };

/** @type {(name: string) => string} */
const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(name);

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

/** @type {(pen: CanvasRenderingContext2D, frame: {name: string}, x: number, y: number, width: number) => void} */
function drawLabel(pen, frame, x, y, width) {
  const PADDING = 4, NARROWEST = 28;
  if (width < NARROWEST) return;
  const text = briefName(frame), share = (width - 2 * PADDING) / pen.measureText(text).width;
  const kept = Math.max(1, Math.floor(text.length * share) - 2), method = partsOf(frame.name)[2];
  const shown = share >= 1 ? text : kept > method.length ? `…${text.slice(-kept)}` : `${method.slice(0, kept)}…`;
  pen.fillStyle = COLOURS.label;
  pen.fillText(shown, x + PADDING, y, width - 2 * PADDING);
}

/** @type {(pen: CanvasRenderingContext2D, x: number, y: number, width: number, height: number) => void} */
function drawOutline(pen, x, y, width, height) {
  pen.strokeStyle = themeColour("--accent");
  pen.lineWidth = 2;
  pen.strokeRect(x + 1, y + 1, Math.max(width - 2, 1), height - 2);
}

// One hue for an assembly.
/** @type {(frame: {name: string, assembly: string, colour?: string}) => string} */
function frameColour(frame) {
  if (!frame.assembly || frame.name.startsWith("[")) return COLOURS.plain;
  /** @type {(text: string) => number} */
  const hash = (text) => [...text].reduce((value, letter) => (value * 31 + letter.charCodeAt(0)) >>> 0, 7);
  const [first, range] = frame.assembly.startsWith("System.") ? [185, 45] : [15, 110];
  return (frame.colour ??= `hsl(${first + (hash(frame.assembly) % range)} 70% ${72 + (hash(frame.name) % 10)}%)`);
}

/** @type {(event: MouseEvent, text: string) => void} */
function showTip(event, text) {
  const tip = byId("tip");
  tip.hidden = !text;
  tip.textContent = text;
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight)}px`;
}

// Whatever moves the graph under the pointer makes the tooltip stale.
const hideTip = () => void (byId("tip").hidden = true);
for (const event of ["scroll", "wheel"]) addEventListener(event, hideTip, { capture: true, passive: true });
followers.push(hideTip);

/** @type {(element: HTMLElement, actions: Record<string, () => void>) => void} */
function onKeys(element, actions) {
  element.onkeydown = (event) => {
    if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
  };
}
