// The flame graph, callers above callees. Only frames wide enough to see become elements.

const FRAME_HEIGHT = 20;
const MAX_LEVELS = 400;
const MAX_ANCESTORS = 40;
const MAX_FRAMES = 20000;
const MIN_HIT_WIDTH = 8;

class Flame {
  constructor() {
    this.all = { label: "All threads", time: data.scopes[0].total, children: [], isThread: true };
    const nodes = [];
    for (const [parentPlace, label, time, scope] of data.paths) {
      const parent = nodes[parentPlace] ?? this.all;
      const node = { label: data.labels[label], time, scope, parent, children: [], isThread: parent === this.all };
      parent.children.push(node);
      nodes.push(node);
    }
    const graph = byId("flame");
    graph.onmouseover = ({ target }) => this.describe(target.node);
    graph.onmouseleave = () => this.describe();
    graph.onclick = ({ target: { node } }) => node && this.zoom(node);
    byId("reset").onclick = () => this.zoom(this.root);
    graph.onkeydown = event => this.steer(event);
    graph.onfocus = () => this.select(this.selected);
    byId("search").addEventListener("input", () => this.goToHit(0));
    byId("search").addEventListener("keydown", event => { if (event.key === "Enter") this.goToHit(this.hit + 1); });
    addEventListener("resize", () => this.draw());
    addEventListener("keydown", event => { if (event.key === "Escape") this.zoom(this.root); });
    byId("flame-section").hidden = false;
  }

  showScope(scope) {
    const idle = { label: data.scopes[scope].name, time: 0, children: [], isThread: true };
    this.root = scope === 0 ? this.all : this.all.children.find(thread => thread.scope === scope) ?? idle;
    this.zoom(this.root);
  }

  zoom(node) {
    this.focus = this.selected = node;
    byId("reset").hidden = node === this.root;
    const level = this.draw();
    byId("flame-window").scrollTop = (level - 3) * FRAME_HEIGHT;
  }

  frameOf(node) {
    return [...byId("flame").children].find(frame => frame.node === node);
  }

  select(node) {
    const frame = this.frameOf(node);
    if (!frame) return;
    this.selected = node;
    byId("flame").querySelector(".selected")?.classList.remove("selected");
    frame.classList.add("selected");
    const view = byId("flame-window");
    const isInView = frame.offsetTop >= view.scrollTop && frame.offsetTop + FRAME_HEIGHT <= view.scrollTop + view.clientHeight + 1;
    if (!isInView) view.scrollTop = frame.offsetTop - view.clientHeight / 2;
    this.describe(node);
  }

  // The arrow keys move to the caller, the first callee and the neighbours. Enter zooms.
  steer(event) {
    const node = this.selected, frame = this.frameOf(node);
    const beside = other => (other?.offsetTop === frame?.offsetTop ? other?.node : undefined);
    const targets = {
      ArrowUp: () => node.parent,
      ArrowDown: () => node.children.find(child => this.frameOf(child)) ?? frame?.nextSibling?.node,
      ArrowLeft: () => beside(frame?.previousSibling),
      ArrowRight: () => beside(frame?.nextSibling),
    };
    if (event.key === "Enter" || event.key === " ") this.zoom(node);
    else if (!(event.key in targets)) return;
    event.preventDefault();
    this.select(targets[event.key]?.() ?? node);
  }

  // Shows the hit with this rank, the longest being the first. One too thin or deep to be drawn is zoomed in on.
  goToHit(rank) {
    const hits = outermostMatches(this.root, searchText()).sort((a, b) => b.time - a.time);
    this.hit = hits.length ? rank % hits.length : 0;
    const node = hits[this.hit];
    this.draw();
    if (!node) return;
    const isLegible = () => this.frameOf(node)?.offsetWidth >= MIN_HIT_WIDTH;
    if (!isLegible()) this.zoom(this.root);
    if (!isLegible()) this.zoom(node);
    this.select(node);
  }

  describe(node) {
    byId("status").textContent = node
      ? `${figure(node.time)} µs · ${percent(node.time, this.root.time)} · ${node.label}`
      : "Width is inclusive time. Click a frame to zoom in, or use the arrow keys and Enter.";
  }

  // Returns the level of the frame in focus.
  draw() {
    const graph = byId("flame"), frames = document.createDocumentFragment(), wanted = searchText();
    const pixels = graph.clientWidth || 1000;
    const add = (node, level, left, width) => {
      const [path, name] = node.isThread ? ["", node.label] : labelParts(node.label);
      const frame = element("div", { className: "frame", node, title: node.label }, width * pixels > 24 ? name : "");
      frame.style.cssText = `top:${level * FRAME_HEIGHT}px;left:${100 * left}%;width:${100 * width}%;--hue:${hue(path || name)}`;
      frame.classList.toggle("thread", node.isThread);
      frame.classList.toggle("match", matches(node, wanted));
      return frames.appendChild(frame);
    };

    const ancestors = [];
    for (let node = this.focus; node !== this.root && ancestors.length < MAX_ANCESTORS; node = node.parent) {
      ancestors.unshift(node.parent);
    }
    ancestors.forEach((node, level) => add(node, level, 0, 1).classList.add("ancestor"));

    let level = ancestors.length, drawn = 0, row = [{ node: this.focus, left: 0, width: 1 }];
    for (; row.length && level < MAX_LEVELS && drawn < MAX_FRAMES; level++) {
      const below = [];
      for (let { node, left, width } of row) {
        add(node, level, left, width);
        for (const child of node.children) {
          const childWidth = child.time / this.focus.time;
          if (childWidth * pixels >= 1) below.push({ node: child, left, width: childWidth });
          left += childWidth;
        }
      }
      drawn += row.length;
      row = below;
    }
    graph.replaceChildren(frames);
    graph.style.height = `${level * FRAME_HEIGHT - 1}px`;
    const matchedTime = outermostMatches(this.focus, wanted).reduce((time, node) => time + node.time, 0);
    byId("flame-note").textContent = [
      wanted && `${percent(matchedTime, this.focus.time)} of the time shown matches.`,
      row.length && "Deeper frames appear when you zoom in on a low one.",
      data.paths_left_out && `The ${figure(data.paths_left_out)} thinnest paths are left out here, but count in the tables.`,
    ].filter(Boolean).join(" ");
    this.describe();
    return ancestors.length;
  }
}

const matches = (node, wanted) => wanted !== "" && !node.isThread && plain(node.label).includes(wanted);

// A match inside another match is left out, so that no time counts twice.
function outermostMatches(top, wanted) {
  const found = [];
  for (const pending = wanted ? [top] : []; pending.length;) {
    const node = pending.pop();
    if (matches(node, wanted)) found.push(node);
    else for (const child of node.children) pending.push(child);
  }
  return found;
}

// A package keeps its colour, from red to yellow, in every graph.
function hue(text) {
  let hash = 0;
  for (const character of text) hash = (hash * 31 + character.codePointAt(0)) % 65521;
  return hash % 45;
}
