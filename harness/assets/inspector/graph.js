// The intent graph as a tree that grows from left to right, and its spans in the question.

const NODE_HEIGHT = 34;
const NODE_PITCH = 42;
const LETTER_WIDTH = 6.7;
const LONGEST_LABEL = 26;
const HALF_PAGE = 600;

const shorten = (text) => (text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL - 1)}…` : text);
const nodeDetail = (node) => node.candidates[0] ?? (node.value === null ? node.kind : JSON.stringify(node.value));

// Leaves take one row each, and a parent sits level with the middle of its children.
function placeNodes(nodes, edges) {
  const places = new Map();
  let rows = 0;
  const visit = (id, column) => {
    const place = { column };
    places.set(id, place);
    const below = [];
    for (const edge of edges) if (edge.source === id && !places.has(edge.target)) below.push(visit(edge.target, column + 1));
    place.y = below.length ? (below[0] + below.at(-1)) / 2 : NODE_PITCH * rows++ + NODE_PITCH / 2;
    return place.y;
  };
  const roots = nodes.filter((node) => !edges.some((edge) => edge.target === node.id));
  for (const { id } of [...roots, ...nodes]) if (!places.has(id)) visit(id, 0);
  return { places, height: rows * NODE_PITCH };
}

// Each column is as wide as its longest label, after a gap as wide as the longest role that enters it.
function placeColumns(nodes, edges, places) {
  let x = 1;
  for (let column = 0; ; column++) {
    const here = nodes.filter((node) => places.get(node.id).column === column);
    if (!here.length) return x + 1;
    const roles = edges.filter((edge) => places.get(edge.target).column === column).map((edge) => edge.role.length);
    if (column) x += 34 + 6 * Math.max(0, ...roles);
    const letters = Math.max(...here.flatMap((node) => [shorten(node.op).length, shorten(nodeDetail(node)).length]));
    const width = letters * LETTER_WIDTH + 16;
    for (const node of here) Object.assign(places.get(node.id), { x, width });
    x += width;
  }
}

function drawEdge(edge, from, to) {
  const start = from.x + from.width;
  return [
    svg("path", { d: `M${start} ${from.y}C${start + 16} ${from.y} ${start + 6} ${to.y} ${start + 24} ${to.y}H${to.x}` }),
    svg("polygon", { points: `${to.x},${to.y} ${to.x - 5},${to.y - 3} ${to.x - 5},${to.y + 3}` }),
    svg("text", { class: "role", x: to.x - 7, y: to.y - 4, "text-anchor": "end" }, edge.role),
  ];
}

function drawNode(node, { x, y, width }, side) {
  const facts = [`${node.id}: ${node.kind} ${node.op}`, ...node.candidates, node.value, node.span && `“${node.span.text}”`];
  return svg(
    "g",
    { class: node.kind, "data-node": `${side}:${node.id}`, tabindex: 0 },
    svg("title", {}, facts.filter((fact) => fact !== null).join("\n")),
    svg("rect", { x, y: y - NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: 6 }),
    svg("text", { class: "op", x: x + 8, y: y - 3 }, shorten(node.op)),
    svg("text", { x: x + 8, y: y + 11 }, shorten(nodeDetail(node))),
  );
}

function drawGraph({ nodes, edges: allEdges }, side) {
  const ids = new Set(nodes.map((node) => node.id));
  const edges = allEdges.filter((edge) => ids.has(edge.source) && ids.has(edge.target));
  const { places, height } = placeNodes(nodes, edges);
  const width = placeColumns(nodes, edges, places);
  const picture = svg(
    "svg",
    { class: width > HALF_PAGE ? "graph broad" : "graph", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Intent graph" },
    edges.map((edge) => drawEdge(edge, places.get(edge.source), places.get(edge.target))),
    nodes.map((node) => drawNode(node, places.get(node.id), side)),
  );
  picture.style.width = `clamp(${0.75 * width}px, 100%, ${width}px)`;
  return html("div", { class: "scroll" }, picture);
}

// Offsets count code points, as Python does. Where spans overlap, the shortest gives the colour.
function withSpans(text, source, traces) {
  const spans = traces
    .flatMap((trace, side) => (trace?.intent?.graph?.nodes ?? []).map((node) => ({ ...node.span, node, side })))
    .filter((span) => span.source === source)
    .sort((a, b) => a.end - a.start - (b.end - b.start));
  const letters = Array.from(text);
  const cuts = [...new Set([0, letters.length, ...spans.flatMap((span) => [span.start, span.end])])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, at) => {
    const piece = letters.slice(cuts[at], end).join("");
    const over = spans.filter((span) => span.start <= cuts[at] && end <= span.end);
    if (!over.length) return piece;
    const title = over.map(({ node }) => `${node.kind} ${node.op}`).join("\n");
    const keys = over.map(({ node, side }) => `${side}:${node.id}`).join("\n");
    return html("mark", { class: over[0].node.kind, title, "data-node": keys }, piece);
  });
}

// Pointing at a node, its span or its fragments lights up all three.
function lightUp(event) {
  const keysOf = (element) => element?.dataset.node.split("\n") ?? [];
  const keys = keysOf(event.target.closest("[data-node]"));
  for (const element of document.querySelectorAll("[data-node]"))
    element.classList.toggle("lit", keysOf(element).some((key) => keys.includes(key)));
}
