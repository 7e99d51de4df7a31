// Runs after Viz.js, off the page's thread. Graphviz gets only sizes, never a user's text.

const POINTS_PER_INCH = 72;
const MOST_TO_TRY_BOTH_WAYS = 70;
const engine = Viz.instance();

self.onmessage = async ({ data }) => {
  try {
    const viz = await engine;
    const directions = data.wires.length > MOST_TO_TRY_BOTH_WAYS ? ["TB"] : ["TB", "LR"];
    const layouts = directions.map((direction) => read(viz.renderJSON(graph(data, direction))));
    const scale = ({ width, height }) => Math.min(1, data.room[0] / width, data.room[1] / height);
    self.postMessage({ layout: layouts.reduce((a, b) => (scale(b) > scale(a) ? b : a)) });
  } catch (error) {
    self.postMessage({ error: error.message });
  }
};

function graph({ nodes, wires }, rankdir) {
  const air = rankdir === "LR" ? 7 : 0; // there a label lies on top of its wire
  const spacer = ([width, height]) => ({
    html: `<table fixedsize="true" border="0" width="${width}" height="${height + air}"><tr><td></td></tr></table>`,
  });
  const ranksep = wires.some((wire) => wire.size) ? 0.26 : 0.5; // labels add room of their own
  return {
    graphAttributes: { rankdir, ranksep, nodesep: 0.28, nslimit: 8, mclimit: 0.7 },
    nodeAttributes: { label: "", fixedsize: true },
    edgeAttributes: { arrowsize: 0.8 },
    nodes: nodes.map(({ shape, size }, id) => ({
      name: `${id}`,
      attributes: { shape, width: size[0] / POINTS_PER_INCH, height: size[1] / POINTS_PER_INCH },
    })),
    edges: wires.map(({ source, target, size, weight }, id) => ({
      tail: `${source}`,
      head: `${target}`,
      attributes: { id, weight, label: size ? spacer(size) : "" },
    })),
  };
}

function read({ bb, objects, edges = [] }) {
  const [, , width, height] = bb.split(",").map(Number);
  const point = (text) => {
    const [x, y] = text.split(",").slice(-2).map(Number);
    return [x, height - y];
  };
  const layout = { width, height, nodes: [], wires: [] };
  for (const { name, pos } of objects) layout.nodes[name] = point(pos);
  for (const { id, pos, lp } of edges) {
    const [tip, ...curve] = pos.split(" ").map(point);
    layout.wires[id] = { tip, curve, label: lp && point(lp) };
  }
  return layout;
}
