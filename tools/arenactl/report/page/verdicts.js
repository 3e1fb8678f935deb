// SPDX-License-Identifier: GPL-2.0
// The answer at the top of the page, and a row for each site.

const FIRST_SITES = 5;
const OPEN_SITES = 3;
const MOST_LINES = 8;

const isAlarming = (site) => ["leak", "backlog", "growing"].includes(site.verdict);

function headlineOf({ sites, outcome, seenWhole }) {
  const [first] = sites;
  const plain = [outcome[0].toUpperCase() + outcome.slice(1)];
  if (!first) return seenWhole ? ["Nothing held memory in this recording"] : plain;
  const alike = sites.filter((site) => site.verdict === first.verdict).length;
  const place = html("code", first.verdict, withoutDirectory(first.name));
  const more = alike > 1 ? `, and at ${counted(alike - 1, "other site")}` : "";
  switch (first.verdict) {
    case "leak": return ["A leak at ", place, more];
    case "backlog": return ["A backlog from ", place, more];
    case "growing": return ["Memory grows at ", place, more];
    default: return plain;
  }
}

function leadOf(sites) {
  const [first] = sites;
  if (!first) return "Record while an arena is in use, or while a job runs under 'arenactl run'.";
  if (first.verdict === "plateau") {
    const largest = sites.reduce((a, b) => (b.peak > a.peak ? b : a));
    return `No site grows. The largest is ${withoutDirectory(largest.name)}, ` +
      `with a peak of ${sizeIn(largest.store, largest.peak)}.`;
  }
  const subject = isAlarming(first) ? "It" : `The site at ${withoutDirectory(first.name)}`;
  return [
    `${subject} holds ${sizeIn(first.store, first.bytes)}`,
    first.growth && `Growth: ${first.growth}`,
    ["leak", "backlog"].includes(first.verdict) ? first.keepers[0] : first.grounds,
  ].filter(Boolean).map(sentence).join(" ");
}

function sparkline(times, series = []) {
  const top = Math.max(1, ...series), end = times.at(-1) || 1;
  const edge = polyline(series.map((bytes, i) => [100 * times[i] / end, 29 - 27 * bytes / top]));
  const paths = series.length < 2 ? [] : [
    svg("path", { class: "area", d: `M0,30L${edge}L100,30Z` }),
    svg("path", { class: "edge", d: `M${edge}` }),
  ];
  return svg("svg", {
    class: "spark", viewBox: "0 0 100 30", preserveAspectRatio: "none", "aria-hidden": true,
  }, ...paths);
}

function firstLines(lines) {
  if (lines.length <= MOST_LINES + 1) return lines;
  return [...lines.slice(0, MOST_LINES), `and ${lines.length - MOST_LINES} more`];
}

function factsOf(site) {
  const lines = (texts) => firstLines(texts).map((text) => html("p", "", text));
  const callers = site.stacks[0]?.frames.toReversed() ?? [];
  const size = [
    site.count,
    `peak ${sizeIn(site.store, site.peak)}`,
    site.spilled && `${sizeText(site.spilled)} spilled`,
    site.pinned && `${sizeText(site.pinned)} pinned`,
  ];
  const facts = {
    "Evidence": [sentence(site.grounds)],
    "Growth": [site.growth],
    "Size": [size.filter(Boolean).join(", ")],
    "What keeps it": lines(site.keepers),
    "Made by": lines(site.owners),
    "Stack": [callers.length && html("pre", "", firstLines(callers).join("\n"))],
    "Next step": [
      site.advice && html("p", "", sentence(site.advice)),
      site.remedy && html("code", "command", site.remedy),
    ],
  };
  return html("dl", "", ...Object.entries(facts)
    .filter(([, parts]) => parts.some(Boolean))
    .flatMap(([term, parts]) => [html("dt", "", term), html("dd", "", ...parts)]));
}

function siteRow(report, site) {
  const trend = site.rate ? `+${sizeText(site.rate)}/s` :
    site.peak > 1.1 * site.bytes && `peak ${sizeIn(site.store, site.peak)}`;
  const row = html("details", `site ${site.verdict}`,
    html("summary", "",
      html("span", "badge", site.words),
      html("span", "where",
        html("code", "", withoutDirectory(site.name)),
        report.stores.length > 1 && html("small", "", site.store.title)),
      sparkline(report.timesMs, site.series),
      html("span", "amount", sizeIn(site.store, site.bytes), html("small", "", trend))),
    factsOf(site));
  row.open = isAlarming(site) && report.sites.indexOf(site) < OPEN_SITES;
  return row;
}

function showVerdicts(report) {
  const counts = new Map();
  for (const site of report.sites)
    counts.set(site.verdict, [site.words, (counts.get(site.verdict)?.[1] ?? 0) + 1]);
  byId("headline").append(...headlineOf(report));
  byId("lead").append(leadOf(report.sites));
  for (const [verdict, [words, count]] of counts)
    byId("tally").append(html("span", `badge ${verdict}`, `${words}: ${count}`));
  const step = FIRST_SITES + Math.min(FIRST_SITES, report.sites.filter(isAlarming).length);
  showInSteps(byId("sites"), byId("more-sites"), report.sites, step, "site",
    (site) => siteRow(report, site));
}
