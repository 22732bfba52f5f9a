// What the server answers. docs/viewer.md lists the requests.
export type Triple = [number, number, number];
export type Cell = number | string | number[];
export type Row = Record<string, Cell>;
export type Edit = Record<string, unknown>;

export interface Shape {
  name?: string;
  region: number;
  height: number;
  wkt?: string;
}
export interface AgentType {
  name: string;
  drives: boolean;
  vision?: { range: number; cosine: number };
  tasks: { plan: string; task: string; first: number }[];
  fields: { name: string; truth: boolean; settable: boolean; labels?: string[] }[];
}
export interface World {
  name: string;
  description: string;
  dimensions: number;
  origin: Triple;
  size: Triple;
  dt: number;
  shares: boolean;
  roads: boolean;
  placeless: boolean;
  types: AgentType[];
  floors: { name: string; height: number; wkt: string }[];
  stairs: { low: Triple; high: Triple; width: number }[];
  objects: (Shape & { name: string; solid: boolean; opaque: boolean })[];
  walls: (Shape & { number: number; inside: boolean })[];
  regions: Shape[];
  interests: { at: Triple; within: number; number: number }[];
  stimuli: { name: string }[];
  parameters: { name: string; text: string }[];
}
export interface Rows {
  count: number;
  rows: Row[];
}
export interface Moment {
  step: number;
  edits: number;
  tables: Record<string, { count: number; columns: string[] } | undefined>;
  substances: string[];
  fluid: string[];
  objects: Rows;
  stimuli: Rows;
}
export interface History {
  steps: number[];
  live: boolean;
  state: string;
  series: string;
  edits: Edit[];
}
export interface Status {
  paused: boolean;
  step: number;
  steps: number;
  checkpoint: number;
  saved?: string;
}

// A step of null is the present of a live run.
export type When = number | null;

// Places are from the origin of the space.
export interface Sample {
  count: number;
  inView: number;
  ids: Float64Array;
  values: Float64Array;
  places: Float32Array;
  radii: Float32Array;
  types: Uint32Array;
  ranks: Uint32Array;
}

// A box of cells that is one thick, with x fastest. `low` is its corner, from the origin of the space.
export interface Slice {
  low: number[];
  pitch: number[];
  count: number[];
  stride: number;
  values: Float64Array;
}

const HEADING_BYTES = 16;
const DOT_BYTES = 40;

export class Gone extends Error {}

async function post(request: object): Promise<Response> {
  const response = await fetch("api", { method: "POST", body: JSON.stringify(request) }).catch(() => null);
  if (!response || response.status === 410)
    throw new Gone("holon no longer answers. If the run has ended, 'holon view' plays it.");
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function ask<Answer>(what: string, details: object = {}): Promise<Answer> {
  return (await post({ ask: what, ...details })).json();
}

export async function askForBytes(what: string, details: object): Promise<ArrayBuffer> {
  return (await post({ ask: what, ...details })).arrayBuffer();
}

export async function command(name: string, details: object = {}): Promise<Status> {
  return (await post({ command: name, ...details })).json();
}

export function lookUp(step: When, table: string, column: string, value: number): Promise<Rows> {
  return ask("rows", { step, table, column, value });
}

export async function sample(
  step: When,
  table: string,
  value: string,
  planes: number[][],
  most: number,
): Promise<Sample> {
  const bytes = await askForBytes("sample", { step, table, value, planes, most });
  const doubles = new Float64Array(bytes, HEADING_BYTES);
  const floats = new Float32Array(bytes, HEADING_BYTES);
  const words = new Uint32Array(bytes, HEADING_BYTES);
  const count = (bytes.byteLength - HEADING_BYTES) / DOT_BYTES;
  const dots: Sample = {
    count,
    inView: new Float64Array(bytes, 0, 1)[0],
    ids: new Float64Array(count),
    values: new Float64Array(count),
    places: new Float32Array(3 * count),
    radii: new Float32Array(count),
    types: new Uint32Array(count),
    ranks: new Uint32Array(count),
  };
  for (let i = 0; i < count; i++) {
    dots.ids[i] = doubles[5 * i];
    dots.values[i] = doubles[5 * i + 1];
    for (let axis = 0; axis < 3; axis++) dots.places[3 * i + axis] = floats[10 * i + 4 + axis];
    dots.radii[i] = floats[10 * i + 7];
    dots.types[i] = words[10 * i + 8];
    dots.ranks[i] = words[10 * i + 9];
  }
  return dots;
}

export async function slice(
  step: When,
  substance: string,
  axis: number,
  low: number[],
  high: number[],
): Promise<Slice> {
  const doubles = new Float64Array(await askForBytes("slice", { step, substance, axis, low, high }));
  const triple = (at: number): number[] => [...doubles.subarray(at, at + 3)];
  return {
    low: triple(0),
    pitch: triple(3),
    count: triple(6),
    stride: doubles[9],
    values: doubles.subarray(10),
  };
}

export async function select(step: When, where: string): Promise<{ count: number; ids: Set<number> }> {
  const doubles = new Float64Array(await askForBytes("select", { step, where }));
  return { count: doubles[0], ids: new Set(doubles.subarray(2)) };
}
