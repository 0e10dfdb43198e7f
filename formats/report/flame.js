// The flame graph of the chosen measure.

class FlameGraph {
  static ROW = 18;
  static MOST_ROWS = 800; // browsers limit a canvas's height
  canvas = byId("flame");
  /** @type {{node: number, x: number, width: number}[]} */
  boxes = [];
  cursor = 0; // the node that the keyboard is at
  drawnFocus = 0;

  /** The outermost nodes that match the search, largest first. */
  matches = dependingOn([...SCOPE, "measure", "search"], () => {
    const { total } = nodeSums(), isMatch = matcher(), isInside = new Uint8Array(total.length), found = [];
    for (let node = 1; searched() && node < total.length; node++) {
      isInside[node] = isInside[tree.parent[node]];
      if (!total[node] || isInside[node] || !isMatch(methods[tree.frame[node]])) continue;
      isInside[node] = 1;
      found.push(node);
    }
    return found.sort((a, b) => total[b] - total[a]);
  });

  constructor() {
    this.canvas.onmousemove = (/** @type {MouseEvent} */ event) => showTip(event, this.describe(this.nodeAt(event)));
    this.canvas.onmouseleave = hideTip;
    this.canvas.onclick = (/** @type {MouseEvent} */ event) => this.zoom(this.nodeAt(event) ?? this.focus);
    this.canvas.onfocus = this.canvas.onblur = () => this.draw();
    byId("flame-reset").onclick = () => this.zoom(0);
    byId("next-match").onclick = () => this.goToMatch(1);
    onKeys(this.canvas, {
      ArrowUp: () => this.moveTo(tree.parent[this.cursor]),
      ArrowDown: () => this.moveTo(this.callees(this.cursor)[0]),
      ArrowLeft: () => this.moveTo(this.sibling(-1)),
      ArrowRight: () => this.moveTo(this.sibling(1)),
      Enter: () => this.zoom(this.cursor),
      Escape: () => this.zoom(0),
    });
  }

  /** The chosen node, or its nearest caller that the other choices leave anything of. */
  get focus() {
    let node = chosen.focus;
    while (node && !nodeSums().total[node]) node = tree.parent[node];
    return node;
  }

  /** @type {(node: number) => number[]} */
  callees(node) {
    const { total } = nodeSums();
    return tree.children[node].filter((child) => total[child]).sort((a, b) => total[b] - total[a]);
  }

  /** @type {(step: number) => number | undefined} */
  sibling(step) {
    const all = this.cursor ? this.callees(tree.parent[this.cursor]) : [];
    return all[all.indexOf(this.cursor) + step];
  }

  /** @param {number} node */
  zoom(node) {
    this.cursor = node;
    choose({ focus: node, method: node ? tree.frame[node] : -1 });
  }

  // Zooms if the node has no box.
  /** @param {number | undefined} node */
  moveTo(node) {
    if (node === undefined || node < 0) return;
    this.cursor = node;
    if (this.boxes.some((box) => box.node === node)) this.draw();
    else choose({ focus: node }, true);
    this.reveal(node);
  }

  /** @param {number} step */
  goToMatch(step) {
    const matches = this.matches(), at = matches.indexOf(this.focus);
    if (!matches.length) return;
    this.zoom(matches[at < 0 ? 0 : (at + step + matches.length) % matches.length]);
    byId("flame-section").scrollIntoView({ block: "nearest" });
  }

  // Scrolls, if need be, so that a node and the first of its callees show.
  /** @param {number} node */
  reveal(node) {
    const pane = byId("flame-scroll"), top = tree.depth[node] * FlameGraph.ROW, margin = 3 * FlameGraph.ROW;
    if (top < pane.scrollTop || top + margin > pane.scrollTop + pane.clientHeight) pane.scrollTop = top - margin;
  }

  /** @type {(event: MouseEvent) => number | undefined} */
  nodeAt({ offsetX, offsetY }) {
    const depth = Math.floor(offsetY / FlameGraph.ROW);
    return this.boxes.find(({ node, x, width }) => tree.depth[node] === depth && x <= offsetX && offsetX < x + width)?.node;
  }

  /** @type {(node: number | undefined) => string} */
  describe(node) {
    if (node === undefined) return "";
    const { name, assembly } = methods[tree.frame[node]], { self, total } = nodeSums(), { spell } = MEASURES[chosen.measure];
    const share = `${spell(total[node])} (${percent(total[node], total[0])}), ${spell(self[node])} in itself`;
    return [name, assembly, share].filter(Boolean).join("\n");
  }

  /** @param {number} focus @returns {number} how many rows there are */
  layOut(focus) {
    const { total } = nodeSums(), width = this.canvas.clientWidth, scale = width / total[focus], NARROWEST = 0.5;
    this.boxes = [{ node: focus, x: 0, width }];
    for (const box of this.boxes) {
      let x = box.x;
      for (const node of this.callees(box.node)) {
        if (total[node] * scale < NARROWEST || tree.depth[node] >= FlameGraph.MOST_ROWS) break;
        this.boxes.push({ node, x, width: total[node] * scale });
        x += total[node] * scale;
      }
    }
    const rows = tree.depth[this.boxes[this.boxes.length - 1].node] + 1;
    for (let node = tree.parent[focus]; node >= 0; node = tree.parent[node]) this.boxes.push({ node, x: 0, width });
    return rows;
  }

  /** @param {number} focus */
  drawStatus(focus) {
    const { total } = nodeSums(), matches = this.matches(), at = matches.indexOf(focus);
    const matched = percent(matches.reduce((all, node) => all + total[node], 0), total[0]);
    const shown = document.activeElement === this.canvas ? this.cursor : focus;
    byId("flame-reset").disabled = !focus;
    byId("next-match").hidden = !matches.length;
    byId("flame-status").textContent = [
      shown ? `${briefName(methods[tree.frame[shown]])}: ${percent(total[shown], total[0])}`
        : total[0] ? "Click a frame to zoom, or use the arrow keys and Enter" : "Nothing in these threads at this time",
      searched() && `${matched} matches, in ${whole(matches.length)} place${matches.length === 1 ? "" : "s"}`,
      at >= 0 && `this is number ${at + 1}`,
    ].filter(Boolean).join(" · ");
  }

  draw() {
    const { ROW } = FlameGraph, focus = this.focus, isMatch = matcher();
    const pen = clearCanvas(this.canvas, this.layOut(focus) * ROW);
    if (!this.boxes.some((box) => box.node === this.cursor)) this.cursor = focus;
    for (const { node, x, width } of this.boxes) {
      const frame = methods[tree.frame[node]], y = tree.depth[node] * ROW;
      pen.fillStyle = searched() ? (isMatch(frame) ? COLOURS.matched : COLOURS.unmatched)
        : tree.depth[node] < tree.depth[focus] ? COLOURS.caller : frameColour(frame);
      pen.fillRect(x, y, width > 2 ? width - 1 : width, ROW - 1);
      drawLabel(pen, frame, x, y + ROW / 2, width);
      if (document.activeElement === this.canvas ? node === this.cursor : tree.frame[node] === chosen.method)
        drawOutline(pen, x, y, width, ROW);
    }
    if (focus !== this.drawnFocus) this.reveal((this.drawnFocus = focus));
    this.drawStatus(focus);
  }
}
