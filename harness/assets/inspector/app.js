// The list, its filters and the keyboard. Only the rows in sight exist, so a long run opens as fast as a short one.

const ROW_HEIGHT = 46;
const { runs, examples: stored, left_out: leftOut } = JSON.parse(byId("data").textContent);
const examples = stored.map((traces) => {
  const about = traces.find((trace) => trace?.question) ?? traces.find(Boolean);
  return { traces, about, name: about.repeat ? `${about.id} (repeat ${about.repeat + 1})` : about.id };
});
const isWrong = ({ traces }) => traces.some((trace) => trace && !trace.correct);
const stagesOf = ({ traces }) => [...new Set(traces.map((trace) => trace?.failure_stage).filter(Boolean))];

function verdictsOf(example) {
  const [first, second] = example.traces;
  if (!first || !second) return [isWrong(example) ? "wrong" : "right"];
  if (first.correct === second.correct) return [first.correct ? "both right" : "both wrong"];
  return ["flipped", `only ${runs[first.correct ? 0 : 1].label} right`];
}

// Each filter's first letter is its key.
const FILTERS = {
  verdict: verdictsOf,
  stage: stagesOf,
  trap: ({ about }) => (about.trap ? [about.trap] : []),
  database: ({ about }) => (about.database ? [about.database] : []),
};

const list = byId("list");
let shown = examples;
let selected = 0;
let repliesOpen = false;

function drawRuns() {
  const facts = (run) =>
    `${count(run.correct)}/${count(run.n)} · ` + (run.tokens ? `${count(run.tokens)} tokens · ` : "") + run.config_hash;
  const caveats = (run) => [run.oracle && chip("read the gold", "warn"), run.replayed && chip("replayed")];
  for (const run of runs)
    byId("runs").append(html("div", {}, html("b", {}, run.label), percent(run.accuracy), faint(facts(run)), caveats(run)));
}

function drawFilters() {
  for (const [name, valuesOf] of Object.entries(FILTERS)) {
    const counts = new Map();
    for (const value of examples.flatMap(valuesOf)) counts.set(value, (counts.get(value) ?? 0) + 1);
    const options = [...counts.keys()].sort().map((value) => html("option", { value }, `${value} (${count(counts.get(value))})`));
    const menu = html("select", { id: name, "aria-label": name }, html("option", { value: "" }, `any ${name}`), options);
    menu.disabled = !options.length;
    byId("filters").append(menu);
  }
}

function drawRow(example, at) {
  const marks = example.traces.map((trace) => {
    const [tone, sign] = !trace ? ["absent", "–"] : trace.correct ? ["right", "✓"] : ["wrong", "✗"];
    return html("span", { class: `mark ${tone}`, role: "img", "aria-label": tone }, sign);
  });
  const { about } = example;
  const facts = [about.question && example.name, about.trap ?? about.database, ...stagesOf(example).map(words)];
  const row = html(
    "div",
    { class: "row", id: `row-${at}`, role: "option", style: `top: ${at * ROW_HEIGHT}px`,
      "aria-selected": at === selected, "aria-posinset": at + 1, "aria-setsize": shown.length },
    html("div", { class: "marks" }, marks),
    html("div", {}, about.question || example.name),
    html("div", { class: "faint" }, facts.filter(Boolean).join(" · ")),
  );
  row.addEventListener("click", () => select(at));
  return row;
}

function drawList() {
  const first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - 5);
  const visible = shown.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 10);
  byId("rows").replaceChildren(...visible.map((example, at) => drawRow(example, first + at)));
}

function showReplies() {
  for (const replies of document.querySelectorAll(".replies")) replies.open = repliesOpen;
}

function select(at) {
  selected = Math.max(0, Math.min(at, shown.length - 1));
  const top = selected * ROW_HEIGHT;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
  list.setAttribute("aria-activedescendant", `row-${selected}`);
  drawList();
  const example = shown[selected];
  byId("detail").replaceChildren(html("div", {}, example ? drawExample(example, runs) : faint("No example matches. Press x to clear the filters.")));
  byId("detail").scrollTop = 0;
  showReplies();
  // MLflow shows the page in a sandboxed frame, whose address cannot be changed.
  if (example && window === window.top) history.replaceState(null, "", `#${encodeURIComponent(example.name)}`);
}

function matches(example, query) {
  example.text ??= [example.name, example.about.question, ...example.about.tags, ...example.traces.map((trace) => trace?.sql)]
    .join("\n")
    .toLowerCase();
  return example.text.includes(query);
}

function applyFilters() {
  const before = shown[selected];
  const query = byId("search").value.trim().toLowerCase();
  shown = examples.filter((example) => !query || matches(example, query));
  for (const [name, valuesOf] of Object.entries(FILTERS)) {
    const { value, classList } = byId(name);
    classList.toggle("set", value !== "");
    if (value) shown = shown.filter((example) => valuesOf(example).includes(value));
  }
  const omitted = leftOut ? `; ${count(leftOut)} more are not on this page` : "";
  byId("count").textContent = `${count(shown.length)} of ${count(examples.length)} examples${omitted}`;
  byId("rows").style.height = `${shown.length * ROW_HEIGHT}px`;
  select(shown.indexOf(before));
}

function stepFilter(name) {
  const menu = byId(name);
  menu.selectedIndex = (menu.selectedIndex + 1) % menu.length;
  applyFilters();
}

function clearFilters() {
  for (const id of ["search", ...Object.keys(FILTERS)]) byId(id).value = "";
  applyFilters();
}

function openAddress(hash) {
  const named = (example) => `#${encodeURIComponent(example.name)}` === hash;
  if (!examples.some(named)) return;
  if (!shown.some(named)) clearFilters();
  const at = shown.findIndex(named);
  list.scrollTop = at * ROW_HEIGHT - list.clientHeight / 2;
  select(at);
}

const selectIfFound = (at) => at >= 0 && select(at);
const KEYS = {
  j: () => select(selected + 1),
  k: () => select(selected - 1),
  n: () => selectIfFound(shown.findIndex((example, at) => at > selected && isWrong(example))),
  p: () => selectIfFound(shown.findLastIndex((example, at) => at < selected && isWrong(example))),
  r: () => { repliesOpen = !repliesOpen; showReplies(); },
  x: clearFilters,
  "/": () => byId("search").select(),
  "?": () => byId("keys").showModal(),
  Escape: () => list.focus(),
  ...Object.fromEntries(Object.keys(FILTERS).map((name) => [name[0], () => stepFilter(name)])),
};
const LIST_KEYS = {
  ...KEYS,
  ArrowDown: KEYS.j,
  ArrowUp: KEYS.k,
  PageDown: () => select(selected + Math.floor(list.clientHeight / ROW_HEIGHT)),
  PageUp: () => select(selected - Math.floor(list.clientHeight / ROW_HEIGHT)),
  Home: () => select(0),
  End: () => select(shown.length - 1),
  Enter: () => byId("detail").focus(),
};
const SEARCH_KEYS = { Escape: KEYS.Escape, Enter: KEYS.Escape, ArrowDown: KEYS.j, ArrowUp: KEYS.k };

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
  const keys = event.target === byId("search") ? SEARCH_KEYS : [list, document.body].includes(event.target) ? LIST_KEYS : KEYS;
  if (!Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
}

const address = location.hash;
drawRuns();
drawFilters();
applyFilters();
openAddress(address);
list.focus();
list.addEventListener("scroll", drawList);
window.addEventListener("resize", drawList);
window.addEventListener("hashchange", () => openAddress(location.hash));
document.addEventListener("keydown", onKey);
byId("filters").addEventListener("input", applyFilters);
byId("show-keys").addEventListener("click", KEYS["?"]);
byId("keys").addEventListener("click", () => byId("keys").close());
for (const type of ["mouseover", "focusin"]) byId("detail").addEventListener(type, lightUp);
