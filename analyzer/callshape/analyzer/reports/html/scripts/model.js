// The picture of one model, with a finding's path, its changes, or what steering kept out.

const MOST_READABLE = 45; // transitions; a larger model opens on a neighbourhood
const MOST_DRAWABLE = 1000;
const NEIGHBOURHOOD = 24;
const SIGNS = { old: "− ", new: "+ " };

class ModelView {
  keptOut = false;
  whole = false;
  centre = null; // {label} or {state}: what a neighbourhood lies around

  constructor(number, route) {
    this.model = report.models[number];
    this.changes = Boolean(this.model.changes);
    this.findingRoute = route;
    const { title, site, graph, traces } = this.model;
    const size = [counted(graph.states.length, "state"), counted(graph.edges.length, "transition")];
    setStage(title, site, ...size, traces && `from ${counted(traces, "trace")}`);
    this.showSwitches();
    showHint(number);
    showMinimap(homes.get(number));
    this.update();
  }

  get graph() {
    return this.changes ? this.model.changes : this.model.graph;
  }

  /** A finding's path is a path through the changes, where there are any. */
  get route() {
    return this.changes === Boolean(this.model.changes) && !this.keptOut ? this.findingRoute : null;
  }

  get large() {
    return this.graph.edges.length > MOST_READABLE;
  }

  update(changes = {}) {
    Object.assign(this, changes);
    const { route, keptOut, model } = this;
    for (const [name, control] of Object.entries(this.switches)) {
      if (control) control.firstChild.checked = this[name];
    }
    showPath(route, this.graph);
    (keptOut ? showKeptOut : showRules)(model);
    const edges = this.visibleEdges();
    setLegend(
      route && ["lit", "the finding's path"],
      route?.detour && ["detour", "✕ where it leaves the model"],
      this.changes && ["new", "+ added"],
      this.changes && ["old", "− removed"],
      keptOut && ["detour", "✕ plain kTail would accept this"],
      !this.changes &&
        new Set(edges.map((edge) => edge.count)).size > 1 && ["heavy", "thicker: taken more often"],
    );
    const hidden = this.graph.edges.length - edges.length;
    if (hidden) $("legend").append(html("b", {}, `${counted(hidden, "transition")} not drawn`));
    picture.show(this.scene(edges));
  }

  showSwitches() {
    const { model, graph } = this;
    const count = model.kept_out.length;
    const steering = (keptOut) => this.update({ keptOut, changes: !keptOut && !!model.changes });
    this.switches = {
      changes:
        model.changes &&
        toggle("Changes", true, (on) => this.update({ changes: on, keptOut: false, centre: null })),
      keptOut: count > 0 && toggle(`What steering kept out (${count})`, false, steering),
      whole:
        this.large &&
        graph.edges.length <= MOST_DRAWABLE &&
        toggle("Whole model", false, (whole) => this.update({ whole })),
    };
    put($("switches"), Object.values(this.switches), this.large && this.chooser());
  }

  chooser() {
    const labels = [...new Set(this.graph.edges.map((edge) => edge.label))].sort();
    const onchange = ({ target }) => {
      const label = labels[target.selectedIndex - 1];
      this.update({ centre: label === undefined ? null : { label }, whole: false });
    };
    const options = [this.route ? "the finding" : "the start", ...labels];
    const select = html(
      "select",
      { onchange },
      options.map((text) => html("option", {}, text)),
    );
    return html("label", {}, "Around ", select);
  }

  get detours() {
    const routes = this.keptOut ? this.model.kept_out.map(({ route }) => route) : [this.route];
    const detours = routes.map((route) => route?.detour).filter(Boolean);
    return [...new Map(detours.map((detour) => [JSON.stringify(detour), detour])).values()];
  }

  get departure() {
    return this.graph.edges[this.route?.steps.find((step) => step.departs)?.edge];
  }

  visibleEdges() {
    const { edges } = this.graph;
    if (!this.large || this.whole) return edges;
    const { label, state } = this.centre ?? {};
    if (state !== undefined) return neighbourhood(edges, [], [state], NEIGHBOURHOOD);
    if (label !== undefined) {
      const named = byUse(edges.filter((edge) => edge.label === label));
      return neighbourhood(edges, named.slice(0, NEIGHBOURHOOD / 3), [], NEIGHBOURHOOD);
    }
    const steps = this.route?.steps.map((step) => edges[step.edge]).filter(Boolean) ?? [];
    const seeds = steps.length ? steps : edges.filter((edge) => edge.side).slice(0, NEIGHBOURHOOD);
    const states = this.detours.map((detour) => detour.leaves);
    if (!seeds.length && !states.length) return neighbourhood(edges, [], [0], NEIGHBOURHOOD, true);
    return neighbourhood(edges, seeds, states, Math.max(NEIGHBOURHOOD, seeds.length + 6));
  }

  scene(edges) {
    const detours = this.large && this.centre && !this.whole ? [] : this.detours;
    const joints = detours.flatMap(({ leaves, rejoins }) => [leaves, rejoins ?? leaves]);
    const states = new Set([...endsOf(edges), ...joints]);
    if (!edges.length) states.add(0);
    const hidden = hiddenAt(this.graph.edges, edges);
    const lit = new Set(this.route?.edges.map((number) => this.graph.edges[number]));
    const parts = [
      states.has(0) && {
        nodes: [{ id: "entry", shape: "entry" }],
        edges: [{ source: "entry", target: 0, style: this.route && "lit" }],
      },
      {
        nodes: [...states].sort((a, b) => a - b).map((id) => this.stateNode(id, hidden(id))),
        edges: edges.map((edge) => this.transitionEdge(edge, lit.has(edge))),
      },
      ...detours.map(detourScene),
    ].filter(Boolean);
    return { nodes: parts.flatMap((p) => p.nodes), edges: parts.flatMap((p) => p.edges) };
  }

  stateNode(id, hidden) {
    const { states, accepting } = this.graph;
    const node = { id, shape: "state", style: states[id], ring: accepting[id] };
    node.anchor = id === this.centre?.state;
    if (node.ring && node.ring !== "both") {
      node.text = SIGNS[node.ring].trim();
      node.title = node.ring === "new" ? "It can now end here" : "It can no longer end here";
    }
    if (id === this.route?.stops) {
      Object.assign(node, { style: "stops", text: "✕", title: "It ends here", anchor: true });
    }
    if (!hidden) return node;
    const action = () => {
      this.update({ centre: { state: id } });
      picture.frame.focus();
    };
    const title = `Show ${counted(hidden, "more transition")} here`;
    return { ...node, shape: "stub", text: hidden > 99 ? "99+" : `+${hidden}`, title, action };
  }

  transitionEdge(edge, lit) {
    const text = (SIGNS[edge.side] ?? "") + edge.label + (edge.guard ? ` [${edge.guard}]` : "");
    const departs = edge === this.departure;
    const centred = edge.label === this.centre?.label;
    return {
      ...edge,
      text,
      title: text,
      origin: edge,
      bundle: edge.side,
      anchor: this.centre ? centred : departs,
      straight: lit,
      style: classes(edge.side, lit && "lit", departs && "departs", centred && "selected"),
      action: () => inspect(edge),
    };
  }
}

/** A chain of dotted edges for the events that a model lacks. */
function detourScene({ leaves, labels, rejoins }, number) {
  const texts = labels.length ? labels : ["ends here"];
  const stops = [leaves, ...texts.map((_, step) => `detour ${number} ${step}`)];
  if (rejoins !== null) stops[texts.length] = rejoins;
  return {
    nodes: stops
      .filter((id) => typeof id === "string")
      .map((id) => ({ id, shape: "waypoint", style: "detour" })),
    edges: texts.map((text, step) => ({
      source: stops[step],
      target: stops[step + 1],
      text: step ? text : `✕ ${text}`,
      title: text,
      style: "detour",
      bundle: "detour",
      anchor: !step,
    })),
  };
}
