// The map of components: who calls whom.

const MOST_LINKS = 40;
const MOST_SMALL_LINKS = 5;
const { components, edges: links } = report.map;
const homes = new Map(components.flatMap((c, number) => c.models.map((model) => [model, number])));

const byUse = (edges) => edges.toSorted((a, b) => b.count - a.count);
const byText = (a, b) => a.textContent.localeCompare(b.textContent);
const linksAt = (number) => byUse(links.filter((e) => e.source === number || e.target === number));

function componentNode(id, current) {
  const { label, models } = components[id];
  const severities = models.map((model) => report.models[model].severity);
  const severity = ["fail", "note"].find((each) => severities.includes(each));
  return {
    id,
    shape: "box",
    text: (severity === "fail" ? "! " : "") + label,
    title: label,
    anchor: id === current,
    style: classes(severity, id === current && "current", !models.length && "outside"),
    action: () => (location.hash = `component-${id}`),
  };
}

function mapScene(edges, more, current) {
  const ids = [...new Set([...more, ...endsOf(edges)])];
  return { nodes: ids.map((id) => componentNode(id, current)), edges, whole: true };
}

let minimapCentre = null;

/** The small map: all of it if it is small, or else what lies around one component. */
function showMinimap(current) {
  if (!minimap || current === minimapCentre) return;
  minimapCentre = current;
  const centre = current ?? byUse(links)[0]?.source ?? 0;
  const edges =
    links.length > MOST_SMALL_LINKS + 2 ? linksAt(centre).slice(0, MOST_SMALL_LINKS) : links;
  minimap.show(mapScene(edges, [centre], current));
}

function showMap() {
  const edges = byUse(links).slice(0, MOST_LINKS);
  const partial = edges.length < links.length;
  const size = [counted(components.length, "component"), counted(links.length, "link")];
  setStage("Who calls whom", ...size, partial && `the busiest ${MOST_LINKS} are drawn`);
  const entry = ({ label }, n) => html("li", {}, html("a", { href: `#component-${n}` }, label));
  panel(
    "selection",
    "Components",
    html("ul", { class: "flow" }, components.map(entry).sort(byText)),
  );
  const alone = partial ? [] : [...components.keys()].slice(0, MOST_LINKS);
  picture.show(mapScene(edges, alone));
  showMinimap();
}

function showComponent(number) {
  const { label, models } = components[number];
  const edges = linksAt(number);
  const partial = edges.length > MOST_LINKS && `the busiest ${MOST_LINKS} links are drawn`;
  setStage(label, models.length ? counted(models.length, "model") : "not traced", partial);
  const functions = models.map((model) => html("li", {}, modelLink(model)));
  if (models.length) panel("selection", "Functions", html("ul", { class: "flow" }, functions));
  panel("rules", "Calls", html("ul", { class: "rows" }, edges.map(linkRow)));
  picture.show(mapScene(edges.slice(0, MOST_LINKS), [number], number));
  showMinimap(number);
}

function linkRow({ source, target, count }) {
  const [caller, callee] = [source, target].map((end) => html("code", {}, components[end].label));
  const times = count > 0 && html("small", {}, counted(count, "time"));
  return html("li", {}, html("span", {}, caller, " calls ", callee), times);
}
