// The call tree, from the top down. Returns the function that draws it.
function flameView(list) {
  const canvas = $("#flame canvas");
  const root = { name: "all", kind: "", depth: 0, children: [], own: { time: 0, calls: 0, bytes: 0 } };
  const nodes = [root];
  const path = [root];
  for (const [depth, name, kind, time, calls, bytes, idle, estimated] of list) {
    const parent = path[depth];
    const node = { name, kind, idle, estimated, parent, depth: depth + 1, children: [] };
    node.own = { time, calls, bytes };
    parent.children.push(node);
    nodes.push((path[depth + 1] = node));
  }
  let focus = root;
  let blocks = [];
  const metric = () => $("#flame-metric").value;
  const amount = (node, value) =>
    formats[metric() === "calls" ? "count" : metric()](value, node.estimated);

  function weigh() {
    const [measure, withIdle] = [metric(), $("#flame-idle").checked];
    for (const node of nodes) node.weight = node.idle && !withIdle ? 0 : node.own[measure];
    for (let i = nodes.length - 1; i > 0; i--) {
      nodes[i].parent.weight += nodes[i].weight;
      nodes[i].parent.estimated ||= nodes[i].estimated;
    }
    for (const node of nodes) node.children.sort((a, b) => b.weight - a.weight);
    if (!focus.weight) focus = root;
  }

  // Left out, bars under a pixel wide would pass for their parent's own share.
  function together(parent, narrow) {
    const weight = narrow.reduce((sum, node) => sum + node.weight, 0);
    const name = `${formats.count(narrow.filter((node) => node.weight).length)} smaller`;
    return { name, weight, parent, depth: parent.depth + 1, children: [], own: {}, estimated: parent.estimated };
  }

  function layOut(width) {
    const block = (node, x, width) => ({ node, x, width, y: node.depth * BLOCK_HEIGHT });
    blocks = [block(focus, 0, width)];
    for (const { node, x: left } of blocks) {
      let x = left;
      const wide = node.children.filter((child) => width * child.weight >= focus.weight && child.weight);
      for (const child of [...wide, together(node, node.children.slice(wide.length))]) {
        const share = (width * child.weight) / focus.weight;
        if (!(share >= 1)) break;
        blocks.push(block(child, x, share));
        x += share;
      }
    }
    for (let node = focus.parent; node; node = node.parent) blocks.push(block(node, 0, width));
  }

  function draw() {
    layOut(canvas.clientWidth);
    const pen = penFor(canvas, blocks.reduce((y, block) => Math.max(y, block.y), 0) + BLOCK_HEIGHT);
    const wanted = $("#flame-search").value.trim().toLowerCase();
    for (const { node, x, y, width } of blocks) {
      pen.globalAlpha = node.name.toLowerCase().includes(wanted) ? 1 : 0.3;
      drawBlock(pen, kindColour(pen, node.kind), `${node.name}  ${amount(node, node.weight)}`, x, y, width);
    }
  }

  addTip(canvas, (event) => {
    const node = blockAt(blocks, event)?.node;
    if (!node) return null;
    const share = ((100 * node.weight) / (root.weight || 1)).toFixed(1);
    const lines = [node.name, `${amount(node, node.weight)}, ${share}% of all`];
    const { calls, time } = node.own;
    if (calls) lines.push(`${formats.count(calls)} calls, self ${formats.time(time, node.estimated)}`);
    return lines;
  });
  canvas.onclick = (event) => {
    focus = blockAt(blocks, event)?.node ?? focus;
    draw();
  };
  $("#flame-search").oninput = draw;
  $("#flame-metric").onchange = $("#flame-idle").onchange = () => {
    weigh();
    draw();
  };
  if (!nodes.some((node) => node.own.time)) $("#flame-metric").value = "calls";
  weigh();
  return draw;
}
