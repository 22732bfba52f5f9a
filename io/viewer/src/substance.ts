// A substance as a coloured sheet: the plane of a flat space, or a layer of a volume at the cutting plane.
import * as three from "three";
import { type Slice, slice, type When } from "./api";
import { colourSubstance } from "./colours";
import { make } from "./dom";
import { refill, type Stage } from "./stage";

// Above floors and the ground within walls, and below regions, lines and agents.
const LAYER = -0.75;
// The sheet lies this share of the space on the shown side of the cut, which would otherwise hide it.
const CLEARANCE = 1e-4;
const CORNERS = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];

// The part of a convex polygon on the inner side of a plane.
function clipped(corners: three.Vector3[], plane: three.Plane): three.Vector3[] {
  return corners.flatMap((corner, index) => {
    const next = corners[(index + 1) % corners.length];
    const [here, there] = [plane.distanceToPoint(corner), plane.distanceToPoint(next)];
    const crossing = here < 0 !== there < 0 ? [corner.clone().lerp(next, here / (here - there))] : [];
    return here < 0 ? crossing : [corner, ...crossing];
  });
}

// A plane across an axis. The other two are `sides`, in the order in which a slice's cells come.
class Layer {
  readonly sides: number[];

  constructor(
    readonly axis: number,
    readonly depth: number,
  ) {
    this.sides = [0, 1, 2].filter((side) => side !== axis);
  }

  rectangle(low: number[], high: number[]): three.Vector3[] {
    return CORNERS.map((ends) =>
      this.sides.reduce(
        (corner, side, i) => corner.setComponent(side, (ends[i] ? high : low)[side]),
        new three.Vector3().setComponent(this.axis, this.depth),
      ),
    );
  }
}

export class Substance {
  private readonly group = new three.Group();
  private texture?: three.DataTexture;

  constructor(
    private readonly stage: Stage,
    private readonly isFlat: boolean,
  ) {
    stage.scene.add(this.group);
  }

  private layer(): Layer {
    const { cut, size } = this.stage;
    if (this.isFlat || !cut) return new Layer(2, this.isFlat ? 0 : size.z / 2);
    const axis = cut.normal.toArray().findIndex(Boolean);
    const side = cut.normal.getComponent(axis);
    return new Layer(axis, side * (CLEARANCE * size.getComponent(axis) - cut.constant));
  }

  // Gives the legend. A name of "" shows none.
  async show(when: When, name: string): Promise<HTMLElement[]> {
    const layer = this.layer();
    const whole = layer.rectangle([0, 0, 0], this.stage.size.toArray());
    const { min, max } = new three.Box3().setFromPoints(this.stage.frustum().planes.reduce(clipped, whole));
    const cells =
      name && min.x <= max.x && (await slice(when, name, layer.axis, min.toArray(), max.toArray()));
    this.texture?.dispose();
    this.stage.redraw();
    if (!cells) {
      refill(this.group, []);
      return [];
    }
    const { bytes, legend } = colourSubstance(name, cells.values);
    refill(this.group, [this.sheet(layer, cells, bytes)]);
    const thinned = make("div", { className: "faint" }, `one cell in ${cells.stride}; zoom in for more`);
    return cells.stride > 1 ? [...legend, thinned] : legend;
  }

  private sheet(layer: Layer, { low, pitch, count }: Slice, bytes: Uint8Array): three.Mesh {
    const [across, up] = layer.sides;
    this.texture = new three.DataTexture(bytes, count[across], count[up]);
    Object.assign(this.texture, { colorSpace: three.SRGBColorSpace, needsUpdate: true });
    // A thinned slice's last cells may reach beyond the space.
    const high = low.map((end, i) => Math.min(end + count[i] * pitch[i], this.stage.size.getComponent(i)));
    const reach = layer.sides.map((side) => (high[side] - low[side]) / (count[side] * pitch[side]));
    const places = CORNERS.flatMap((ends) => ends.map((end, i) => end * reach[i]));
    const geometry = new three.BufferGeometry()
      .setFromPoints(layer.rectangle(low, high))
      .setAttribute("uv", new three.Float32BufferAttribute(places, 2))
      .setIndex([0, 1, 2, 0, 2, 3]);
    const material = new three.MeshBasicMaterial({
      map: this.texture,
      alphaTest: 0.5,
      side: three.DoubleSide,
      // At a cut it would hide every agent, so there it is their backdrop.
      depthWrite: !this.isFlat && !this.stage.cut,
    });
    return Object.assign(new three.Mesh(geometry, material), { renderOrder: LAYER });
  }
}
