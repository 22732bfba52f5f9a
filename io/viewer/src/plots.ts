// A small plot of each measure, with a mark at the step that is shown.
import { byId, heading, make, rounded } from "./dom";

const SVG = "http://www.w3.org/2000/svg";

function svg(tag: string, attributes: Record<string, string>, ...children: Element[]): Element {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function stroke(path: string, colour: string): Element {
  return svg("path", {
    d: path,
    fill: "none",
    stroke: colour,
    "stroke-width": "1.5",
    "vector-effect": "non-scaling-stroke",
  });
}

function plot(name: string, points: number[][], step: number): Element[] {
  const values = points.map(([, value]) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const last = Math.max(points[points.length - 1][0], step, 1);
  const curve = points.map(
    ([at, value], i) =>
      `${i ? "L" : "M"}${(100 * at) / last} ${97 - (94 * (value - low)) / (high - low || 1)}`,
  );
  const [, now] = points.filter(([at]) => at <= step).pop() ?? points[0];
  return [
    make(
      "div",
      { className: "ends" },
      make("span", {}, name),
      make("span", { title: `From ${rounded(low)} to ${rounded(high)}` }, rounded(now)),
    ),
    svg(
      "svg",
      { class: "plot", viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      stroke(`M${(100 * step) / last} 0V100`, "#c3cad3"),
      stroke(curve.join(""), "#1f6fb5"),
    ),
  ];
}

export function showPlots(series: string, step: number): void {
  const [names, ...rows] = series
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  const plots = names.flatMap((name, column) => {
    const points = rows
      .map((row) => [Number(row[0]), Number(row[column])])
      .filter(([, value]) => Number.isFinite(value));
    const isIdle = ["subsumed", "meta_agents"].includes(name) && points.every(([, value]) => value === 0);
    return column < 2 || points.length === 0 || isIdle ? [] : plot(name, points, step);
  });
  byId("plots").replaceChildren(heading("Measures"), ...plots);
}
