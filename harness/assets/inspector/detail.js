// One example. Each section is a function of a trace, and returns nothing when it has nothing to show.

const CHECKS = ["extract", "guard", "review", "execute"];
const FRAGMENTS_SHOWN = 2;
const stack = (...children) => html("div", { class: "stack" }, children);

function verdictOf(trace, label) {
  const { verdict } = trace;
  const ran = trace.status === "ok" || verdict.outcome.startsWith("gold_");
  const facts = [
    words(ran ? verdict.outcome : trace.status),
    trace.row_count !== null && `${count(trace.row_count)} row${trace.row_count === 1 ? "" : "s"}`,
    trace.escalated !== null && (trace.escalated ? "escalated" : "answered by the first pipeline"),
  ];
  const reasons = new Set([(ran || !trace.reason) && verdict.reason, trace.reason, trace.failure_evidence, verdict.ruinous]);
  const blame = trace.failure_stage && (trace.failure_stage === "unattributed" ? ", unattributed" : ` at ${words(trace.failure_stage)}`);
  return html(
    "div",
    { class: `verdict ${trace.correct ? "right" : "wrong"}` },
    html("b", {}, `${label}  `),
    html("strong", {}, trace.correct ? "✓ Right" : "✗ Wrong", blame),
    faint(facts.filter(Boolean).map((fact) => ` · ${fact}`).join("")),
    [...reasons].filter(Boolean).map((reason) => html("p", {}, reason)),
  );
}

function answerOf(trace) {
  if (!trace.sql) return faint(trace.status === "ok" ? "Not stored with this run." : "No query.");
  return sqlBlock(trace.sql, trace.correct ? null : trace.gold[0], "wrong");
}

function goldOf(trace, missed) {
  if (trace.gold.length) return stack(trace.gold.map((sql) => sqlBlock(sql, missed?.sql, "right")));
  return faint(trace.question ? "None: the database cannot answer, so abstaining is right." : "Not stored with this run.");
}

function differenceOf({ verdict }) {
  const rows = (found, label, tone) =>
    found.map((row) => html("tr", { class: tone }, html("th", {}, label), row.map((cell) => html("td", {}, cell))));
  const all = [...rows(verdict.missing_rows, "gold only", "right"), ...rows(verdict.extra_rows, "answer only", "wrong")];
  return all.length && html("div", { class: "scroll" }, html("table", { class: "difference" }, all));
}

function attemptsOf(trace) {
  const attempts = trace.drafts.map((draft, at) => {
    const passed = CHECKS.slice(0, CHECKS.indexOf(draft.check)).filter(
      (check) => check === "guard" || (check === "review" && "review" in trace.stage_ms),
    );
    const last = draft.status === "ok" ? chip(`✓ ${draft.check}`, "right") : chip(`✗ ${draft.check}: ${draft.status}`, "wrong");
    return html(
      "div",
      { class: "attempt" },
      html("div", { class: "chips" }, html("b", {}, `${at + 1}.`), passed.map((check) => chip(`✓ ${check}`, "right")), last,
        draft.code && html("code", {}, draft.code)),
      draft.sql && (draft.status !== "ok" || draft.sql !== trace.sql) && sqlBlock(draft.sql),
      draft.reason && html("p", {}, draft.reason),
    );
  });
  return attempts.length && stack(attempts, trace.stop_reason && faint(`Stopped: ${words(trace.stop_reason)}`));
}

function firstTryOf({ first_try: first }) {
  return first && stack(first.sql && sqlBlock(first.sql), html("p", {}, first.reason), faint(`Passed on: ${words(first.stop_reason)}`));
}

function intentOf({ intent }, side) {
  if (!intent) return null;
  const facts = [
    intent.valid_raw && chip("valid as written"),
    intent.valid_raw === false && chip(intent.valid_repaired ? "spans repaired" : "first graph invalid", "warn"),
    intent.confidence !== null && chip(`confidence ${intent.confidence.toFixed(2)}`, intent.confident === false ? "warn" : ""),
    intent.queries && chip(`${intent.queries} queries while decoding`),
  ].filter(Boolean);
  return stack(
    intent.graph && drawGraph(intent.graph, side),
    intent.plan && html("pre", {}, intent.plan),
    intent.problem && html("p", {}, intent.problem),
    facts.length && html("div", { class: "chips" }, facts),
  );
}

function fragmentsOf(trace, side) {
  const pieces = trace.retrieved.map(({ piece, fragments }) => {
    const node = trace.intent?.graph?.nodes.find(({ id }) => id === piece);
    const items = fragments.map((fragment) => html("li", { title: fragment.id }, html("code", {}, fragment.template)));
    const rest = items.splice(FRAGMENTS_SHOWN);
    return html(
      "div",
      { class: `piece ${node?.kind ?? ""}`, "data-node": `${side}:${piece}` },
      html("b", {}, node?.op ?? (piece || "by the question's text")),
      node && faint(` ${nodeDetail(node)}`),
      html("ol", {}, items),
      rest.length && html("details", {}, html("summary", {}, `${rest.length} more`), html("ol", { start: FRAGMENTS_SHOWN + 1 }, rest)),
    );
  });
  return pieces.length && stack(pieces);
}

// An unknown figure makes its total unknown, never smaller.
function spending(calls) {
  if (!calls.length) return ["", "", ""];
  const replies = calls.map((call) => call.reply);
  const tokens = replies.map(({ usage }) => usage && usage.input_tokens + usage.output_tokens);
  const costs = replies.map((reply) => reply.cost_usd);
  return [
    count(calls.length),
    tokens.includes(null) ? "unknown" : count(sum(tokens)),
    costs.includes(null) ? "unknown" : `$${sum(costs).toFixed(4)}`,
  ];
}

function timingOf(trace) {
  const stages = new Set([...Object.keys(trace.stage_ms), ...trace.calls.map((call) => call.stage)]);
  const longest = Math.max(1e-9, ...Object.values(trace.stage_ms));
  const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  const rows = [...stages].map((stage) => {
    const ms = trace.stage_ms[stage] ?? 0;
    const bar = html("div", { class: "bar", style: `width: ${(100 * ms) / longest}%` });
    return line("td", [stage, bar, duration(ms), ...spending(trace.calls.filter((call) => call.stage === stage))]);
  });
  const total = line("td", ["total", "", duration(trace.latency_ms), ...spending(trace.calls)]);
  const head = line("th", ["stage", "", "time", "calls", "tokens", "cost"]);
  return html("div", { class: "scroll" }, html("table", { class: "timing" }, head, rows, total));
}

function repliesOf({ calls }) {
  const replies = calls.map(({ stage, reply }) => [
    html("div", { class: "chips" }, html("b", {}, stage), reply.finish !== "complete" && chip(reply.finish, "warn"),
      reply.cached && chip("from the cache")),
    html("pre", {}, reply.text || faint("No text.")),
  ]);
  const summary = html("summary", {}, `${calls.length} as received`);
  return calls.length && html("details", { class: "replies" }, summary, stack(replies));
}

const tablesOf = ({ tables }) => tables.length && html("div", { class: "chips" }, tables.map((table) => chip(table)));

// Title, drawing function, and whether it takes the full width when one run is open.
const SECTIONS = [
  ["Result difference", differenceOf, true],
  ["First try", firstTryOf, true],
  ["Intent", intentOf, false],
  ["Retrieved fragments", fragmentsOf, false],
  ["Attempts", attemptsOf, false],
  ["Time and cost", timingOf, false],
  ["Tables shown", tablesOf, true],
  ["Model replies", repliesOf, true],
];

const section = (title, body, wide = false) =>
  html("section", { class: wide ? "wide" : "" }, title && html("h3", {}, title), body);

function oneRun(example, [run]) {
  const [trace] = example.traces;
  return [
    section("", verdictOf(trace, run.label), true),
    section("Answer", answerOf(trace)),
    section("Gold", goldOf(trace, trace.correct ? null : trace)),
    SECTIONS.map(([title, draw, wide]) => {
      const body = draw(trace, 0);
      return body && section(title, body, wide);
    }),
  ];
}

function twoRuns({ traces, about }, runs) {
  const pair = (title, draw) => {
    const bodies = traces.map((trace, side) => trace && draw(trace, side));
    return bodies.some(Boolean) && bodies.map((body) => section(title, body || faint("None in this run.")));
  };
  return [
    pair("", (trace, side) => verdictOf(trace, runs[side].label)),
    pair("Answer", answerOf),
    section("Gold", goldOf(about, traces.findLast((trace) => trace && !trace.correct)), true),
    SECTIONS.map(([title, draw]) => pair(title, draw)),
  ];
}

function drawExample(example, runs) {
  const { about, traces } = example;
  return [
    html("div", { class: "chips" },
      html("code", {}, example.name),
      [about.database, about.difficulty, ...about.tags].filter(Boolean).map((fact) => chip(fact)),
      about.trap && chip(`trap: ${about.trap}`, "warn"),
      about.gold_flags.map((flag) => chip(`gold audit: ${words(flag)}`, "warn"))),
    html("h2", {}, about.question ? withSpans(about.question, "question", traces) : faint("A published run holds its examples by id only.")),
    about.evidence && html("p", {}, faint("Evidence: "), withSpans(about.evidence, "evidence", traces)),
    html("div", { class: `sections ${runs.length === 1 ? "single" : ""}` }, (runs.length === 1 ? oneRun : twoRuns)(example, runs)),
  ];
}
