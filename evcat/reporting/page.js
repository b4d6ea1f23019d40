// Draws the figures, and wires the filters and the choice of an event. Text is set as text only.

const AXES = 62; // Pixels beside a plot, for its labels.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const visible = (element) => element.offsetParent !== null;

const packed = Uint8Array.from(atob(document.getElementById("data").textContent), (c) => c.charCodeAt(0));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
const data = await new Response(unpacked).json();

// One change at a time. The body is busy until the last has been drawn.
let queue = Promise.resolve();
function later(work) {
  document.body.ariaBusy = "true";
  const mine = (queue = queue.then(work).catch(console.error));
  mine.then(() => mine === queue && (document.body.ariaBusy = "false"));
}

async function draw(figure, adapt = () => {}) {
  const spec = structuredClone(data.figures[figure.dataset.figure]);
  for (const [name, at] of Object.entries(spec.datasets)) {
    spec.datasets[name] = structuredClone(data.datasets[at]);
  }
  const { aspect, fixed } = spec.usermeta;
  figure.classList.toggle("fixed", Boolean(fixed));
  figure.drawnAt = figure.clientWidth;
  if (!fixed) spec.width = Math.max(200, Math.min(figure.clientWidth - AXES, aspect ? 480 / aspect : Infinity));
  if (aspect) spec.height = spec.width * aspect;
  adapt(spec);
  const holder = document.createElement("div");
  const drawn = await vegaEmbed(holder, spec, { actions: false, renderer: "svg", mode: "vega-lite" });
  figure.view?.finalize();
  figure.replaceChildren(holder);
  figure.view = drawn.view;
}

class Explorer {
  constructor(element) {
    Object.assign(this, data.explorers[element.dataset.explorer], { element });
    this.map = element.querySelector(".map");
    this.outlines = element.querySelector(".outlines");
    this.slider = element.querySelector(".chosen input");
    this.dots = data.datasets[data.figures[this.map.dataset.figure].datasets.outcomes];
    element.querySelector(".filters").onchange = () => later(() => this.filter());
    if (!this.outlines) return;
    this.slider.oninput = () => later(() => this.outlines.view.signal("frame", +this.slider.value).runAsync());
    for (const row of all("tr[data-key]", element)) {
      row.onclick = () => {
        later(() => this.choose(+row.dataset.key));
        this.outlines.scrollIntoView({ block: "nearest", behavior: "smooth" });
      };
      row.onkeydown = (event) => event.key === "Enter" && row.click();
    }
  }

  async draw() {
    await draw(this.map);
    await this.filter();
    if (!this.outlines) return;
    this.map.view.addEventListener("click", (_, item) => {
      if (item?.datum?.key !== undefined) later(() => this.choose(item.datum.key));
    });
    await this.choose(this.chosen);
  }

  // The counts are of all outcomes, and the dots may be a sample of them.
  async filter() {
    const wanted = all("select", this.element).map((one) => [one.name, JSON.parse(one.value)]);
    const kept = (row) => wanted.every(([name, value]) => value === "all" || row[name] === value);
    const sum = (outcome) => this.counts.reduce((n, row) => n + (kept(row) && row.outcome === outcome) * row.n, 0);
    const counted = (n, one, many) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
    const [hits, misses, alarms] = ["Hit", "Miss", "False alarm"].map(sum);
    const shown = this.dots.filter(kept).length;
    this.element.querySelector("output").textContent =
      [counted(hits, "hit", "hits"), counted(misses, "miss", "misses"), counted(alarms, "false alarm", "false alarms")].join(", ") +
      (shown < hits + misses + alarms ? `; ${shown.toLocaleString("en")} are drawn` : "");
    for (const [name, value] of wanted) this.map.view.signal(name, value);
    await this.map.view.runAsync();
  }

  async choose(key) {
    this.chosen = key;
    const event = this.events[key];
    await this.map.view.signal("chosen", key).runAsync();
    for (const row of all("tr[data-key]", this.element)) row.classList.toggle("current", +row.dataset.key === key);
    const facts = Object.entries(this.dots.find((dot) => dot.key === key).tip).flatMap((pair) =>
      pair.map((textContent, k) => Object.assign(document.createElement(k ? "dd" : "dt"), { textContent })),
    );
    this.element.querySelector("dl").replaceChildren(...facts);
    this.element.querySelector(".chosen .note").textContent = event
      ? ""
      : "This event's outlines were left out, to keep the page small. evcat.plot.outlines draws any event.";
    this.outlines.hidden = !event;
    this.slider.hidden = !(event?.times.length > 1);
    if (!event) return;
    this.slider.max = event.times.length - 1;
    this.slider.value = event.frame;
    await draw(this.outlines, (spec) => {
      spec.datasets.rings = structuredClone(event.rings);
      for (const parameter of spec.params) parameter.value = event[parameter.name];
      spec.encoding.x.scale.domain = event.edges.slice(0, 2);
      spec.encoding.y.scale.domain = event.edges.slice(2);
      spec.height = spec.width * event.aspect;
    });
  }
}

const explorers = all(".explorer").map((element) => new Explorer(element));
const stale = (figure) => visible(figure) && figure.drawnAt !== figure.clientWidth;

async function refresh() {
  const chosen = document.querySelector("select[name=comparison]")?.value ?? "0";
  for (const part of all("[data-comparison]")) part.hidden = part.dataset.comparison !== chosen;
  for (const figure of all("figure:not(.outlines)").filter(stale)) {
    await (explorers.find((one) => one.map === figure)?.draw() ?? draw(figure));
  }
}

let resized;
addEventListener("resize", () => {
  clearTimeout(resized);
  resized = setTimeout(() => later(refresh), 150);
});
document.querySelector("nav").onchange = () => later(refresh);
later(refresh);
