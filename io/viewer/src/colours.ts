import type { Sample, World } from "./api";
import { make, rounded, toggle } from "./dom";

type Colour = readonly number[];

export const BY_TYPE = "type";
export const BY_META_AGENT = "meta-agent";
export const BY_RANK = "MPI rank";

function colours(...codes: number[]): Colour[] {
  return codes.map((code) => [code >> 16, (code >> 8) & 255, code & 255]);
}

const KINDS = colours(
  0x2b7bba,
  0xe8871e,
  0xcf3d3d,
  0x3a9e6b,
  0x8a63bd,
  0x8c6248,
  0xd970b0,
  0x1fa8b8,
  0xa9ad2a,
  0x5a6470,
);
const KIND_NAMES = ["blue", "orange", "red", "green", "purple", "brown", "pink", "cyan", "olive", "grey"];
const VIRIDIS = colours(0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725);
const SANDS = colours(0xf3f1ea, 0xf6e0a8, 0xf0b67a, 0xdd8a6e);
// Pale, and far from the first types' colours, so that agents stand out.
const MINTS = colours(0xf5f6d4, 0xdcefb0, 0xb0dfa6, 0x72c3a4, 0x3f9c96);
const [GREY, PALE, MARKED] = colours(0xb4bac2, 0xe4e7eb, 0xe6007e);

function along(ramp: Colour[], share: number): Colour {
  const at = Math.min(Math.max(share || 0, 0), 1) * (ramp.length - 1);
  const index = Math.min(Math.floor(at), ramp.length - 2);
  return ramp[index].map((value, part) => value + (ramp[index + 1][part] - value) * (at - index));
}

function ofId(id: number): Colour {
  const mixed = Math.imul((id % 2 ** 32) ^ (id / 2 ** 26), 0x9e3779b1) >>> 0;
  return KINDS[(mixed >>> 16) % KINDS.length].map((value) =>
    Math.min(value * (0.8 + (mixed % 997) / 2000), 255),
  );
}

// A name that begins with a colour has it, and the others take those that are left.
function ofNames(names: string[]): Colour[] {
  const named = names.map((name) => KIND_NAMES.indexOf(name.split("_")[0]));
  const left = KINDS.filter((_, index) => !named.includes(index));
  let taken = 0;
  return named.map((index) => KINDS[index] ?? left[taken++ % left.length] ?? GREY);
}

function ofTypes({ types }: World): Colour[] {
  return ofNames(types.map(({ name }) => name));
}

function swatch(colour: Colour): HTMLElement {
  const element = make("span", { className: "swatch" });
  element.style.background = `rgb(${colour.join()})`;
  return element;
}

export interface Colouring {
  of: (index: number) => Colour;
  legend: HTMLElement[];
}

function byValue(name: string, values: Float64Array, ramp: Colour[]): Colouring {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values)
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  const bar = make("div", { className: "ramp" });
  bar.style.background = `linear-gradient(to right, ${ramp.map((colour) => `rgb(${colour.join()})`).join()})`;
  const ends = make(
    "div",
    { className: "ends" },
    ...[low, high].map((end) => make("span", {}, rounded(end, 3))),
  );
  return {
    of: (i) => along(ramp, (values[i] - low) / (high - low)),
    legend: low <= high ? [make("div", {}, name), bar, ends] : [],
  };
}

export function colourSites(field: string, sites: Sample): Colouring {
  return field ? byValue(field, sites.values, SANDS) : { of: () => SANDS[0], legend: [] };
}

// Four bytes for each cell, of which the last is 0 within a wall.
export function colourSubstance(
  name: string,
  values: Float64Array,
): { bytes: Uint8Array; legend: HTMLElement[] } {
  const { of, legend } = byValue(name, values, MINTS);
  const bytes = new Uint8Array(4 * values.length);
  values.forEach((value, i) => {
    bytes.set(of(i), 4 * i);
    bytes[4 * i + 3] = Number.isNaN(value) ? 0 : 255;
  });
  return { bytes, legend };
}

// `parents` has the meta-agent above each meta-agent.
export function colourAgents(
  by: string,
  agents: Sample,
  world: World,
  parents: Map<number, number>,
): Colouring {
  const key = (colour: Colour, text: string): HTMLElement => make("label", {}, swatch(colour), text);
  const topOf = (id: number): number => (parents.get(id) ? topOf(parents.get(id) ?? 0) : id);
  const kinds = ofTypes(world);
  if (by === BY_TYPE) return { of: (i) => kinds[agents.types[i]] ?? GREY, legend: [] };
  if (by === BY_RANK) return { of: (i) => KINDS[agents.ranks[i] % KINDS.length], legend: [] };
  if (by === BY_META_AGENT)
    return {
      of: (i) => (agents.values[i] ? ofId(topOf(agents.values[i])) : GREY),
      legend: [key(GREY, "in no meta-agent")],
    };
  const field = world.types.flatMap((type) => type.fields).find(({ name }) => name === by);
  if (field?.labels) {
    // Labels count from 1.
    const labels = field.labels.slice(1);
    const shades = ofNames(labels);
    return {
      of: (i) => shades[agents.values[i] - 1] ?? GREY,
      legend: labels.map((label, index) => key(shades[index], label)),
    };
  }
  if (!field?.truth) return byValue(by, agents.values, VIRIDIS);
  return {
    of: (i) => (agents.values[i] ? KINDS[2] : GREY),
    legend: [key(KINDS[2], by), key(GREY, `not ${by}`)],
  };
}

export function typeSwitches(
  world: World,
  by: string,
  hidden: Set<number>,
  changed: () => void,
): HTMLElement[] {
  return world.types.map((type, index) =>
    toggle(
      [...(by === BY_TYPE ? [swatch(ofTypes(world)[index])] : []), type.name],
      !hidden.has(index),
      (isShown) => {
        hidden[isShown ? "delete" : "add"](index);
        changed();
      },
    ),
  );
}

export function paint(
  sample: Sample,
  colouring: Colouring,
  hidden: Set<number>,
  selected?: Set<number>,
): Uint8Array {
  const bytes = new Uint8Array(4 * sample.count);
  for (let i = 0; i < sample.count; i++) {
    bytes.set(!selected ? colouring.of(i) : selected.has(sample.ids[i]) ? MARKED : PALE, 4 * i);
    bytes[4 * i + 3] = hidden.has(sample.types[i]) ? 0 : 255;
  }
  return bytes;
}
