// Turns a scene into SVG.
//
// A scene has nodes {id, shape, text, style, title, action} and edges {source, target, text,
// style, count, title, action}. Edges with the same ends and `bundle` share one wire, whose label
// has a line for each. It opens `whole`, or if it is large, on the node or edge marked `anchor`.

const LINE = 19;
const MOST_CHARACTERS = 64;
const DIAMETERS = { entry: 9, waypoint: 11, state: 22, stub: 34 };

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `13px ${getComputedStyle(document.documentElement).getPropertyValue("--mono")}`;

function clipped(text) {
  const characters = [...text];
  if (characters.length <= MOST_CHARACTERS) return text;
  const half = MOST_CHARACTERS / 2;
  return [...characters.slice(0, half), "…", ...characters.slice(1 - half)].join("");
}

const widthOf = (text) => Math.ceil(ruler.measureText(clipped(text)).width);

function sizeOf({ shape, text }) {
  return shape === "box" ? [widthOf(text) + 20, 28] : [DIAMETERS[shape], DIAMETERS[shape]];
}

function wiresOf(scene) {
  const most = Math.max(2, ...scene.edges.map((edge) => edge.count ?? 0));
  const bundles = grouped(scene.edges, (e) => [[e.source, e.target, e.bundle].join(" ")]);
  return [...bundles.values()].map((edges) => {
    const count = edges.reduce((sum, edge) => sum + (edge.count ?? 0), 0);
    const lines = edges.filter((edge) => edge.text);
    const width = Math.max(0, ...lines.map((edge) => widthOf(edge.text))) + 10;
    const use = Math.min(1, Math.log(count || 1) / Math.log(Math.max(most, 8)));
    return { edges, lines, use, size: lines.length ? [width + 6, lines.length * LINE] : null };
  });
}

/** What the worker needs to know. */
function question(scene, wires, room) {
  const numbers = new Map(scene.nodes.map((node, number) => [node.id, number]));
  return {
    room,
    nodes: scene.nodes.map((n) => ({
      shape: n.shape === "box" ? "box" : "circle",
      size: sizeOf(n),
    })),
    wires: wires.map(({ edges, size, use }) => ({
      source: numbers.get(edges[0].source),
      target: numbers.get(edges[0].target),
      size,
      weight: edges.some((edge) => edge.straight) ? 20 : 1 + Math.round(3 * use),
    })),
  };
}

/** The element of a node or label. One with an action is a button. */
function item({ style, title, action }, kind, [x, y], ...children) {
  const attributes = { class: classes(kind, style), transform: `translate(${x} ${y})` };
  const button = action && {
    tabindex: 0,
    role: "button",
    onclick: action,
    onkeydown(event) {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      action();
    },
  };
  return svg("g", { ...attributes, ...button }, title && svg("title", {}, title), children);
}

const box = ([width, height], rx) =>
  svg("rect", { x: -width / 2, y: -height / 2, width, height, rx });

function drawNode(node, at) {
  const size = sizeOf(node);
  const shape = node.shape === "box" ? box(size, 7) : svg("circle", { r: size[0] / 2 });
  const ring = node.ring && svg("circle", { r: size[0] / 2 - 4, class: `ring ${node.ring}` });
  const text = node.text && svg("text", {}, clipped(node.text));
  return item(node, `node ${node.shape}`, at, shape, ring, text);
}

function drawWire({ edges, use }, { curve, tip }) {
  const d = `M${curve[0]} C${curve.slice(1).join(" ")}`;
  const [x, y] = curve.at(-1);
  const [across, down] = [(tip[1] - y) * (0.4 + use / 5), (x - tip[0]) * (0.4 + use / 5)];
  const points = [tip, [x + across, y + down], [x - across, y - down]].join(" ");
  const style = classes("wire", ...new Set(edges.flatMap((edge) => edge.style?.split(" "))));
  return svg(
    "g",
    { class: style },
    svg("path", { class: "halo", d }),
    svg("path", { class: "line", d, "stroke-width": 1.2 + 2.2 * use }),
    svg("polygon", { points }),
  );
}

function drawLabel(edge, line, { lines, size }, [x, y]) {
  const width = widthOf(edge.text) + 10;
  const at = [x + 3 - (size[0] - 6 - width) / 2, y + (line - (lines.length - 1) / 2) * LINE];
  return item(edge, "label", at, box([width, LINE - 1], 4), svg("text", {}, clipped(edge.text)));
}

/** Show which wires belong to an element while the pointer is on it. */
function lightUp(element, wires = []) {
  element.onpointerenter = element.onpointerleave = ({ type }) => {
    for (const wire of wires) wire.classList.toggle("near", type === "pointerenter");
  };
}

/** Draw into `sheet`. Gives each edge's wire and label, and the place of the scene's anchor. */
function draw(sheet, scene, wires, layout) {
  const drawn = [];
  const paths = wires.map((wire, number) => drawWire(wire, layout.wires[number]));
  let anchor =
    layout.nodes[
      Math.max(
        0,
        scene.nodes.findIndex((node) => node.anchor),
      )
    ];
  wires.forEach((wire, number) => {
    const { label: at } = layout.wires[number];
    wire.lines.forEach((edge, line) => {
      drawn.push({ edge, wire: paths[number], label: drawLabel(edge, line, wire, at) });
      if (edge.anchor) anchor = at;
    });
  });
  const nodes = scene.nodes.map((node, number) => drawNode(node, layout.nodes[number]));
  const ends = grouped(wires.keys(), (number) => endsOf(wires[number].edges));
  scene.nodes.forEach(({ id }, number) =>
    lightUp(
      nodes[number],
      ends.get(id)?.map((n) => paths[n]),
    ),
  );
  for (const { label, wire } of drawn) lightUp(label, [wire]);
  put(
    sheet,
    paths,
    drawn.map(({ label }) => label),
    nodes,
  );
  return { drawn, anchor };
}
