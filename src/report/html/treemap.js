// The map of the code: a squarified treemap, one folder at a time.

/**
 * @typedef {object} Entry  A file or a folder.
 * @property {string} name
 * @property {?Entry} parent
 * @property {SourceFile[]} files  All of them, at any depth.
 * @property {number} size
 * @property {Map<string, Entry>} children
 * @property {SourceFile} [file]  Only if it is a file.
 */
/** @typedef {Record<"x" | "y" | "width" | "height", number>} Box */

const TILE_LABEL_HEIGHT = 20;
const TILE_NAME_WIDTH = 64;
const TILE_LETTER_WIDTH = 17;
const FOLDER_GAP = 5;
const ARROW_MOVES = new Map([
  ["ArrowRight", "nextSibling"], ["ArrowDown", "nextSibling"],
  ["ArrowLeft", "previousSibling"], ["ArrowUp", "previousSibling"],
]);

/** @type {(name: string, parent: ?Entry) => Entry} */
const newEntry = (name, parent) => ({ name, parent, files: [], size: 0, children: new Map() });

/** @type {(name: string, files: SourceFile[], entriesByPath: Map<string, Entry>) => Entry} */
function buildTree(name, files, entriesByPath) {
  const root = newEntry(name, null);
  for (const file of files) {
    const trail = [root];
    for (const part of file.path.split("/")) {
      const parent = trail.at(-1);
      if (!parent.children.has(part)) parent.children.set(part, newEntry(part, parent));
      trail.push(parent.children.get(part));
    }
    for (const entry of trail) {
      entry.files.push(file);
      entry.size += Math.max(1, file.lines); // An empty file still needs a tile.
    }
    trail.at(-1).file = file;
    entriesByPath.set(file.path, trail.at(-1));
  }
  return root;
}

/**
 * Passes through folders that hold only one folder: opening each would show the same map again.
 * @type {(entry: Entry) => Entry}
 */
function firstFork(entry) {
  const [child] = entry.children.values();
  return entry.children.size === 1 && !child.file ? firstFork(child) : entry;
}

/**
 * A folder's children. One that would fill the map, as `src` does, gives way to the folders in it.
 * @type {(folder: Entry) => Entry[]}
 */
function entriesShownIn(folder) {
  const givesWay = ({ size, children }) => size > folder.size * 0.6 && [...children.values()].some(({ file }) => !file);
  return [...folder.children.values()].flatMap((child) => (givesWay(child) ? entriesShownIn(child) : child));
}

/** @type {(entry: Entry, folder: Entry) => string} */
const pathWithin = ({ name, parent }, folder) => (parent === folder ? name : `${pathWithin(parent, folder)}/${name}`);

/**
 * Lays out entries, largest first, in strips that grow while their tiles get squarer.
 * @type {(unsorted: Iterable<Entry>, box: Box) => Array<[Entry, Box]>}
 */
function squarify(unsorted, { x, y, width, height }) {
  const entries = [...unsorted].sort((a, b) => b.size - a.size);
  const scale = (width * height) / sum(entries, (entry) => entry.size);
  const areas = entries.map((entry) => entry.size * scale);
  const placed = [];
  while (placed.length < entries.length) {
    const side = Math.min(width, height);
    const start = placed.length;
    const worstRatio = (total, smallest) =>
      Math.max((side ** 2 * areas[start]) / total ** 2, total ** 2 / (side ** 2 * smallest));
    let [end, total] = [start + 1, areas[start]];
    while (end < areas.length && worstRatio(total + areas[end], areas[end]) <= worstRatio(total, areas[end - 1])) {
      total += areas[end++];
    }
    const [thickness, isColumn] = [total / side, width >= height];
    for (let index = start, offset = 0; index < end; index++) {
      const length = areas[index] / thickness;
      const box = isColumn
        ? { x, y: y + offset, width: thickness, height: length }
        : { x: x + offset, y, width: length, height: thickness };
      placed.push([entries[index], box]);
      offset += length;
    }
    if (isColumn) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return placed;
}

/** @type {(entry: Entry, box: Box) => Array<[Entry, Box]>} */
function layOutFiles(entry, box) {
  return entry.file ? [[entry, box]] : squarify(entry.children.values(), box).flatMap((part) => layOutFiles(...part));
}

/** @type {(tile: HTMLElement, box: Box) => HTMLElement} */
function placeTile(tile, { x, y, width, height }) {
  // Rounding the edges, not the sizes, keeps the gaps between tiles even.
  const [left, top, right, bottom] = [x, y, x + width, y + height].map(Math.round);
  tile.style.cssText = `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`;
  return tile;
}

/** @type {(tag: string, entry: Entry, box: Box) => HTMLElement} */
function fileTile(tag, { name, file }, box) {
  const title = `${name}, grade ${file.grade}, ${count(file.lines, "line")}`;
  // Inside folders, hundreds of small As would drown the letters that matter.
  const leastWidth = file.grade === "A" && tag !== "button" ? TILE_NAME_WIDTH : TILE_LETTER_WIDTH;
  const hasLetter = box.width >= leastWidth && box.height >= TILE_LABEL_HEIGHT - 2;
  const label = hasLetter && element("span", { class: "name" }, element("b", {}, file.grade));
  if (label && box.width >= TILE_NAME_WIDTH) label.append(` ${name}`);
  if (label && box.width < TILE_NAME_WIDTH) label.style.textOverflow = "clip";
  const attributes = { class: "tile", "data-grade": file.grade, "data-path": file.path, title };
  return placeTile(element(tag, attributes, label), box);
}

/** @type {(entry: Entry, path: string, box: Box) => HTMLElement} */
function folderTile(entry, path, box) {
  const hasName = box.width >= TILE_NAME_WIDTH && box.height >= 2 * TILE_LABEL_HEIGHT;
  const top = hasName ? TILE_LABEL_HEIGHT : 0;
  const [width, height] = [box.width, box.height - top].map((length) => Math.max(1, length - FOLDER_GAP));
  const tiles = layOutFiles(entry, { x: 0, y: top, width, height }).map((placed) => fileTile("span", ...placed));
  const title = `${path}, folder of ${count(entry.files.length, "file")}`;
  const label = hasName && element("span", { class: "name" }, entry.name);
  return placeTile(element("button", { class: "tile folder", title }, label, ...tiles), box);
}

class Treemap {
  /**
   * @param {Report} report
   * @param {(path: ?string) => void} onChoose  Told of the chosen file, or that there is none any more.
   * @param {() => void} showFindings
   */
  constructor(report, onChoose, showFindings) {
    Object.assign(this, { onChoose, showFindings, node: byId("treemap"), entriesByPath: new Map(), chosen: null });
    this.findingCounts = tally(report.findings, (finding) => finding.file);
    this.top = this.folder = firstFork(buildTree(report.name, report.files, this.entriesByPath));
    this.node.addEventListener("keydown", (event) => this.onKey(event));
    fill(byId("legend"), ...GRADES.map(gradeBadge));
    new ResizeObserver(() => this.draw(this.node.contains(document.activeElement))).observe(this.node);
  }

  /** @type {(folder: Entry, chosen?: ?Entry, focused?: ?Entry) => void} */
  open(folder, chosen = null, focused = chosen) {
    if (chosen !== this.chosen) this.onChoose(chosen?.file.path ?? null);
    Object.assign(this, { folder, chosen });
    this.draw(true, focused);
  }

  /** @type {(path: string) => void} */
  choose(path) {
    const entry = this.entriesByPath.get(path);
    this.open(entry.parent, entry);
  }

  /** Forgets the chosen file, and leaves the focus where it is. @type {() => void} */
  deselect() {
    this.chosen = null;
    this.draw(false);
  }

  /** @type {(event: KeyboardEvent) => void} */
  onKey(event) {
    if (ARROW_MOVES.has(event.key) && !event.altKey) {
      event.preventDefault();
      const next = event.target[ARROW_MOVES.get(event.key)];
      if (!next) return;
      [event.target.tabIndex, next.tabIndex] = [-1, 0];
      next.focus();
    } else if (event.key === "Escape" && this.chosen) {
      this.open(this.folder, null, this.chosen);
    } else if (event.key === "Escape" && this.folder !== this.top) {
      let left = this.folder;
      while (left.parent.children.size === 1) left = left.parent;
      this.open(left.parent, null, left);
    }
  }

  /** @type {(entry: Entry, event: MouseEvent) => void} */
  onClick(entry, event) {
    // Inside a folder, only a file with room for a label is a target of its own.
    const labelled = event.target.closest("[data-path]:has(.name)");
    if (entry.file) this.open(this.folder, entry === this.chosen ? null : entry, entry);
    else if (labelled) this.choose(labelled.dataset.path);
    else this.open(firstFork(entry));
  }

  /** @type {(takesFocus: boolean, focused?: ?Entry) => void} */
  draw(takesFocus, focused = this.chosen) {
    const whole = { x: 0, y: 0, width: Math.max(1, this.node.clientWidth), height: this.node.clientHeight };
    const placed = squarify(entriesShownIn(this.folder), whole);
    const tiles = placed.map(([entry, box]) => {
      const tile = entry.file ? fileTile("button", entry, box) : folderTile(entry, pathWithin(entry, this.folder), box);
      Object.assign(tile, { tabIndex: -1, ariaLabel: tile.title, ariaCurrent: entry === this.chosen });
      tile.addEventListener("click", (event) => this.onClick(entry, event));
      return tile;
    });
    fill(this.node, ...tiles);
    // The map is one stop of the Tab key, however many files it has.
    const stop = tiles[placed.findIndex(([entry]) => entry === focused)] ?? tiles[0];
    stop.tabIndex = 0;
    if (takesFocus) stop.focus({ preventScroll: true });
    this.drawSurroundings();
  }

  /** @type {() => void} */
  drawSurroundings() {
    const crumbs = [element("span", { "aria-current": "location" }, this.folder.name)];
    for (let above = this.folder.parent; above; above = above.parent) {
      crumbs.unshift(linkButton(above.name, () => this.open(firstFork(above))), " / ");
    }
    fill(byId("breadcrumb"), ...crumbs);
    const findings = sum((this.chosen ?? this.folder).files, (file) => this.findingCounts.get(file.path) ?? 0);
    const facts = this.chosen
      ? fileFacts(this.chosen.file, findings, this.showFindings)
      : folderFacts(this.folder, findings, (path) => this.choose(path));
    fill(byId("facts"), ...facts);
  }
}
