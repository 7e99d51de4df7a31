// A frame that shows one scene at a time.

class Picture {
  #layouter = new Layouter();
  #sheet = svg("g");
  #status = html("p", { class: "status", role: "status" });
  #drawn = [];
  #turn = 0;
  #reopen = () => {};

  constructor(element, controls) {
    const label = "Picture. Arrow keys pan; plus, minus and zero zoom.";
    this.frame = svg("svg", { tabindex: 0, role: "group", "aria-label": label }, this.#sheet);
    Object.assign(this, { element, viewport: new Viewport(this.frame, this.#sheet) });
    put(element, this.frame, this.#status, controls && this.#controls());
    let width = element.clientWidth;
    new ResizeObserver(() => {
      if (width !== element.clientWidth) this.#reopen();
      width = element.clientWidth;
    }).observe(element);
  }

  async show(scene) {
    this.say("Drawing…");
    this.element.ariaBusy = "true";
    const turn = this.#turn;
    const wires = wiresOf(scene);
    try {
      const layout = await this.#layouter.layOut(question(scene, wires, this.viewport.room));
      if (turn !== this.#turn) return;
      this.say("");
      const { drawn, anchor } = draw(this.#sheet, scene, wires, layout);
      this.#drawn = drawn;
      this.#reopen = () =>
        this.viewport.open([layout.width, layout.height], !scene.whole && anchor);
      this.#reopen();
    } catch (error) {
      if (turn === this.#turn) this.say(`This could not be drawn: ${error.message}`);
    }
  }

  /** Show words in place of a scene. */
  say(words) {
    this.#turn += 1;
    this.#drawn = [];
    put(this.#sheet);
    put(this.#status, words);
    this.element.ariaBusy = "false";
  }

  /** Pick out the edges that pass `test`, and bring the first into view. */
  select(test) {
    for (const old of this.#sheet.querySelectorAll(".selected")) old.classList.remove("selected");
    const chosen = this.#drawn.filter(({ edge }) => test(edge));
    for (const { wire, label } of chosen) {
      for (const part of [wire, label]) part.classList.add("selected");
    }
    if (chosen.length) this.viewport.reveal(chosen[0].label);
  }

  #controls() {
    const button = (text, name, onclick) => html("button", { "aria-label": name, onclick }, text);
    return html(
      "div",
      { class: "controls" },
      button("+", "Zoom in", () => this.viewport.zoom(1.25)),
      button("−", "Zoom out", () => this.viewport.zoom(0.8)),
      button("Fit", "Fit", () => this.viewport.fit()),
      button("Wide", "Wide", toggleWide),
    );
  }
}

const toggleWide = () => document.body.classList.toggle("wide");
const picture = new Picture($("picture"), true);
const minimap = $("minimap") && new Picture($("minimap"), false);

/** Empty the stage, and give it a heading. */
function setStage(title, ...facts) {
  for (const id of ["switches", "path", "legend", "selection", "rules"]) put($(id));
  put($("heading"), html("h2", {}, title), html("p", {}, facts.filter(Boolean).join(" · ")));
}

function setLegend(...entries) {
  const sample = (style) =>
    svg(
      "svg",
      { viewBox: "0 0 30 10", class: `wire ${style}`, "aria-hidden": "true" },
      ["halo", "line"].map((part) => svg("path", { class: part, d: "M3 5H27" })),
    );
  const entry = ([style, words]) => html("span", {}, sample(style), words);
  put($("legend"), entries.filter(Boolean).map(entry));
}

const panel = (id, title, ...content) => put($(id), html("h3", {}, title), content);
