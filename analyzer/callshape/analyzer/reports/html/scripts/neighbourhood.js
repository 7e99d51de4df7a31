// Choosing the part of a large graph to draw.

/**
 * Up to `budget` edges: `seeds` first, then outwards from their ends and from `nodes`.
 * With `forwards`, it only goes the way that edges point.
 * Each node offers its busiest edges, a few at a time, so that one hub cannot take all the room.
 */
function neighbourhood(edges, seeds, nodes, budget, forwards) {
  const busiest = edges.toSorted((a, b) => (a.count ?? 0) - (b.count ?? 0));
  const waiting = grouped(busiest, (edge) => (forwards ? [edge.source] : endsOf([edge])));
  const chosen = new Set(seeds.slice(0, budget));
  const queue = [...new Set([...nodes, ...endsOf(chosen)])];
  const seen = new Set(queue);
  for (const node of queue) {
    const left = waiting.get(node) ?? [];
    for (const edge of left.splice(-4).reverse()) {
      if (chosen.size >= budget) return [...chosen];
      chosen.add(edge);
      for (const end of [edge.source, edge.target]) if (!seen.has(end)) queue.push(end);
      seen.add(edge.source).add(edge.target);
    }
    if (left.length) queue.push(node);
  }
  return [...chosen];
}

const endsOf = (edges) => new Set([...edges].flatMap((edge) => [edge.source, edge.target]));

/** For each node, how many of its edges are not among those shown. */
function hiddenAt(edges, shown) {
  const visible = new Set(shown);
  const hidden = edges.filter((edge) => !visible.has(edge));
  const groups = grouped(hidden, (edge) => endsOf([edge]));
  return (node) => groups.get(node)?.length ?? 0;
}
