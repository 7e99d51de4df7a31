// The words around a model's picture: a finding's path, one transition, and the rules.

const CHANGES = { old: "removed in the new version", new: "added in the new version" };

function showHint(number) {
  const callers = [...report.models.keys()].filter((model) =>
    report.models[model].graph.edges.some((edge) => edge.callee === number),
  );
  const list = callers.map((model) => html("li", {}, modelLink(model)));
  panel(
    "selection",
    "Transition",
    html("p", { class: "hint" }, "Choose an event in the picture to see where it comes from."),
    list.length > 0 && [html("h3", {}, "Called by"), html("ul", { class: "flow" }, list)],
  );
}

function inspect(edge) {
  const code = (text) => html("code", {}, text);
  const row = (name, values) =>
    values.length > 0 && [
      html("dt", {}, name),
      html(
        "dd",
        {},
        values.map((v) => html("div", {}, v)),
      ),
    ];
  const rows = [
    row("event", [edge.callee === undefined ? code(edge.label) : modelLink(edge.callee)]),
    row("change", edge.side ? [CHANGES[edge.side]] : []),
    row("only if", edge.guard ? [code(edge.guard)] : []),
    row("taken", edge.count ? [counted(edge.count, "time")] : []),
    row("source", (edge.sites ?? []).map(code)),
    row("seen in", (edge.traces ?? []).map(code)),
  ];
  panel("selection", "Transition", html("dl", {}, rows));
  picture.select((drawn) => drawn.origin === edge);
}

function showPath(route, graph) {
  const step = ({ label, edge, departs, gap }) => {
    const known = graph.edges[edge];
    const style = classes(departs && "departs", gap && "gap", !known && "off", known?.side);
    const chip = known
      ? html("button", { onclick: () => inspect(known) }, label)
      : html("span", {}, label);
    return html("li", { class: style, "aria-current": departs && "step" }, chip);
  };
  put($("path"), route?.steps.map(step));
  const departure = $("path").querySelector(".departs");
  if (departure) $("path").scrollLeft = departure.offsetLeft - $("path").clientWidth / 2;
}

function showRules({ rules, rule_count: count }) {
  const row = ({ parts, support }) => {
    const events = parts.filter((_, index) => index % 2);
    const onclick = () => picture.select((drawn) => events.includes(drawn.origin?.label));
    const words = parts.map((part, index) => (index % 2 ? html("code", {}, part) : part));
    const seen = support > 0 && html("small", {}, `seen ${counted(support, "time")}`);
    return html("li", {}, html("button", { onclick }, words), seen);
  };
  const rest = count - rules.reduce((sum, sentence) => sum + sentence.rules, 0);
  const hint = count ? rest && `And ${counted(rest, "rule")} with less support.` : "It has none.";
  const list = html("ul", { class: "rows" }, rules.map(row));
  panel("rules", "Rules", list, hint && html("p", { class: "hint" }, hint));
}

function showKeptOut({ kept_out: sequences }) {
  const row = ({ reason, route }) => {
    const step = ({ label, departs }) => [html(departs ? "mark" : "span", {}, label), " "];
    const words = html("code", { class: "fail" }, route.steps.map(step));
    return html("li", {}, html("span", {}, words, html("br"), `since ${reason}`));
  };
  panel("rules", "Kept out by steering", html("ul", { class: "rows" }, sequences.map(row)));
}
