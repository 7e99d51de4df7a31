// The list of models, the address bar and the keys.

const MOST_LISTED = 600; // the search reaches the rest
const cards = [...document.querySelectorAll(".finding")];
const shown = { finding: -1, model: -1 };

const ranks = { fail: 0, note: 1 };
const rank = ({ severity }) => ranks[severity] ?? 2;
const sizeOfModel = ({ graph }) => graph.edges.length;
const catalogue = report.models
  .map((model, number) => ({ model, number }))
  .sort((a, b) => rank(a.model) - rank(b.model) || sizeOfModel(b.model) - sizeOfModel(a.model));

function matches(entry, words) {
  const { name, graph } = entry.model;
  entry.text ??= [name, ...new Set(graph.edges.map((e) => e.label))].join("\n").toLowerCase();
  return words.every((word) => entry.text.includes(word));
}

function modelRow({ model, number }) {
  const length = sizeOfModel(model);
  const size = html("small", { title: counted(length, "transition") }, `${length}`);
  const flag = model.severity && html("i", { class: model.severity }, model.severity);
  const link = { href: `#model-${number}`, title: model.name, class: !length && "quiet" };
  return html("li", {}, html("a", link, html("span", {}, model.title), flag, size));
}

function listModels() {
  const words = $("search").value.toLowerCase().split(" ").filter(Boolean);
  const named = ({ model }) => words.every((word) => model.name.toLowerCase().includes(word));
  const found = words.length ? catalogue.filter((entry) => matches(entry, words)) : catalogue;
  const rows = found
    .toSorted((a, b) => named(b) - named(a))
    .slice(0, MOST_LISTED)
    .map(modelRow);
  const rest = found.length - rows.length;
  const hint = found.length ? rest && `Search to reach ${rest} more.` : "Nothing matches.";
  put($("models"), rows, hint && html("li", { class: "hint" }, hint));
  put($("matches"), (words.length ? `${found.length} of ` : "") + catalogue.length);
  markCurrent();
}

function markCurrent() {
  for (const old of document.querySelectorAll("a[aria-current]")) old.ariaCurrent = null;
  for (const kind of ["model", "finding"]) {
    const link = $(`${kind}s`).querySelector(`a[href="#${kind}-${shown[kind]}"]`);
    link?.setAttribute("aria-current", "true");
  }
}

function showFinding(number) {
  const lead = report.findings[number];
  Object.assign(shown, { finding: number, model: lead?.model ?? -1 });
  if (lead) new ModelView(lead.model, lead.route);
  else showOverview();
}

function showModel(number) {
  shown.model = number;
  new ModelView(number, null);
}

function showOverview() {
  if (links.length) return showMap();
  if (catalogue.length) return showModel(catalogue[0].number);
  setStage("");
  picture.say("There are no models to draw.");
}

const ROUTES = new Map([
  ["finding", [report.findings, showFinding]],
  ["model", [report.models, showModel]],
  ["component", [components, showComponent]],
  ["map", [components, showMap]],
]);

function follow() {
  const [kind, digits = "0"] = location.hash.slice(1).split("-");
  const [items, show] = ROUTES.get(kind) ?? [[]];
  Object.assign(shown, { finding: -1, model: -1 });
  if (Object.hasOwn(items, Number(digits))) show(Number(digits));
  else if (cards.length) showFinding(0);
  else showOverview();
  markCurrent();
}

function stepFinding(by) {
  const link = cards[shown.finding + by]?.querySelector("a");
  link?.focus();
  link?.click();
}

const KEYS = new Map([
  ["j", () => stepFinding(1)],
  ["k", () => stepFinding(-1)],
  ["/", () => $("search").select()],
  ["m", () => components.length && (location.hash = "map")],
  ["p", () => picture.frame.focus()],
  ["w", toggleWide],
  ["?", () => $("about").showModal()],
]);

addEventListener("keydown", (event) => {
  const typing = event.target.matches("[type=search], select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !KEYS.has(event.key)) return;
  event.preventDefault();
  KEYS.get(event.key)();
});

addEventListener("hashchange", () => {
  follow();
  if (document.activeElement === document.body) $("stage").focus({ preventScroll: true });
  if (shown.finding < 0) $("stage").scrollIntoView({ block: "nearest" });
});

$("findings").onclick = ({ target }) => {
  if (target.matches(".jump")) $("stage").scrollIntoView();
  if (!target.matches(".copy")) return;
  getSelection().selectAllChildren(target.previousSibling);
  navigator.clipboard
    ?.writeText(target.previousSibling.textContent)
    .then(() => put(target, "Copied"));
};

$("theme").onclick = () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
};

$("help").onclick = KEYS.get("?");
$("search").oninput = listModels;
$("search").onkeydown = ({ key }) => key !== "Enter" || $("models").querySelector("a")?.click();

listModels();
follow();
if (shown.finding > 0) cards[shown.finding].scrollIntoView({ block: "nearest" });
