// A table that sorts, follows the search, and shows a page of rows at a time however many it has.

/**
 * A column with a `spell` holds numbers. A `minor` one gives way on a narrow screen.
 * @typedef {{title: string, key: string, spell?: (value: number) => string, minor?: boolean}} Column
 */

class Table {
  static PAGE = 20;
  first = 0;
  descends = true;
  /** @type {{source?: any[], order?: string, search?: string, sorted: any[], rows: any[]}} */
  known = { sorted: [], rows: [] };

  /**
   * The first column is the name, and the first with numbers gives the order at first.
   * @param {string} id @param {() => any[]} source @param {Column[]} columns
   * @param {{searches?: boolean}} options
   */
  constructor(id, source, columns, { searches = true } = {}) {
    const table = add(byId(id), "table"), head = add(add(table, "thead"), "tr"), foot = add(byId(id), "div", "", "pages");
    this.source = source;
    this.columns = columns;
    this.searches = searches;
    this.sortedBy = columns.findIndex((column) => column.spell);
    this.body = add(table, "tbody");
    this.count = add(foot, "span", "", "count");
    this.turners = [-1, 1].map((step) => {
      const button = add(foot, "button", step < 0 ? "Previous" : "Next");
      button.onclick = () => ((this.first += step * Table.PAGE), this.draw());
      return button;
    });
    this.headings = columns.map((column, index) => {
      const heading = add(head, "th", "", this.classOf(column));
      add(heading, "button", column.title).onclick = () => this.sort(index);
      return heading;
    });
  }

  /** @type {(column: Column) => string} */
  classOf(column) {
    return `${column.spell ? "number" : column.key}${column.minor ? " minor" : ""}`;
  }

  /** @param {number} index */
  sort(index) {
    this.descends = index === this.sortedBy ? !this.descends : Boolean(this.columns[index].spell);
    this.sortedBy = index;
    this.draw();
  }

  rows() {
    const source = this.source(), order = `${this.sortedBy} ${this.descends}`, search = this.searches ? searched() : "";
    const { key } = this.columns[this.sortedBy], sign = this.descends ? -1 : 1, { known } = this;
    const isSorted = source === known.source && order === known.order;
    if (isSorted && search === known.search) return known.rows;
    const sorted = isSorted ? known.sorted : source.slice().sort((a, b) => sign * (a[key] > b[key] ? 1 : a[key] < b[key] ? -1 : 0));
    this.known = { source, order, search, sorted, rows: search ? sorted.filter(matcher()) : sorted };
    this.first = 0;
    return this.known.rows;
  }

  // A sampled method's name is a button that shows its callers and callees.
  /** @param {any} row */
  addRow(row) {
    const line = add(this.body, "tr"), cell = add(line, "td", "", "name"), isSampled = sampledFrames.has(row.frame);
    const name = add(cell, isSampled ? "button" : "div");
    addName(name, row.name || "[none]");
    line.title = row.name;
    line.classList.toggle("chosen", row.frame === chosen.method && isSampled);
    if (isSampled) name.onclick = () => showMethod(row.frame);
    for (const column of this.columns.slice(1))
      add(line, "td", column.spell ? column.spell(row[column.key]) : row[column.key], this.classOf(column));
  }

  draw() {
    const rows = this.rows(), shown = rows.slice(this.first, this.first + Table.PAGE);
    this.headings.forEach((heading, index) =>
      heading.setAttribute("aria-sort", index !== this.sortedBy ? "none" : this.descends ? "descending" : "ascending"));
    this.body.replaceChildren();
    for (const row of shown) this.addRow(row);
    const hasPages = rows.length > Table.PAGE;
    this.count.textContent = hasPages ? `${whole(this.first + 1)} to ${whole(this.first + shown.length)} of ${whole(rows.length)}`
      : rows.length ? "" : "None";
    [this.first === 0, this.first + Table.PAGE >= rows.length].forEach((disabled, index) =>
      Object.assign(this.turners[index], { disabled, hidden: !hasPages }));
  }
}

const sampledFrames = new Set(tree.frame);

/** @param {number} method */
function showMethod(method) {
  choose({ method });
  byId("calls-title").focus({ preventScroll: true });
  byId("calls").scrollIntoView({ block: "nearest" });
}
