// The flame graph of the growth, callers above callees. Each frame is a button that zooms in on it.

const FRAME_HEIGHT = 20;

function showFlame(run) {
  byId("flame-section").hidden = run.flame.length === 0;
  if (run.flame.length === 0) return;
  const nodes = run.flame.map(frame => ({ ...frame, callees: [] }));
  for (const node of nodes) (node.caller = nodes[node.caller])?.callees.push(node);
  drawFlame(nodes[0], nodes[0]);
}

function drawFlame(root, zoomed) {
  const buttons = new Map();
  const describe = node => `${size(node.bytes)} (${((100 * node.bytes) / root.bytes).toFixed(1)}%), estimated: ${node.name}`;
  const add = (node, level, left, width) => {
    const button = element("button", "frame", node.name);
    button.style.cssText = `top:${level * FRAME_HEIGHT}px;left:${100 * left}%;width:${100 * width}%;--heat:${node.bytes / root.bytes}`;
    button.tabIndex = node === zoomed ? 0 : -1;
    button.title = describe(node);
    button.onfocus = button.onmouseover = () => (byId("flame-status").textContent = button.title);
    button.onclick = () => drawFlame(root, node).focus();
    button.onkeydown = event => {
      const siblings = node.caller?.callees ?? [], place = siblings.indexOf(node);
      const callee = node.callees.find(each => buttons.has(each));
      const targets = { ArrowUp: node.caller, ArrowDown: callee, ArrowLeft: siblings[place - 1], ArrowRight: siblings[place + 1] };
      if (event.key === "Escape") drawFlame(root, root).focus();
      if (!(event.key in targets)) return;
      event.preventDefault();
      buttons.get(targets[event.key])?.focus();
    };
    buttons.set(node, button);
  };

  const callers = [];
  for (let node = zoomed.caller; node; node = node.caller) callers.unshift(node);
  callers.forEach((node, level) => add(node, level, 0, 1));
  let level = callers.length;
  for (let row = [[zoomed, 0]]; row.length > 0; level += 1) {
    row = row.flatMap(([node, left]) => {
      add(node, level, left, node.bytes / zoomed.bytes);
      return node.callees.map(callee => [callee, (left += callee.bytes / zoomed.bytes) - callee.bytes / zoomed.bytes]);
    });
  }
  byId("flame").replaceChildren(...buttons.values());
  byId("flame").style.height = `${level * FRAME_HEIGHT}px`;
  byId("flame-status").textContent = describe(zoomed);
  return buttons.get(zoomed);
}
