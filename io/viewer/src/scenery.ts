// All in the picture but agents and sites: the space, floors, objects, walls, lanes and events.
import * as three from "three";
import { askForBytes, type Moment, type Shape, type World } from "./api";
import { edgesOf, type Polygon, readPolygons, shapesOf } from "./outlines";
import { refill, type Stage } from "./stage";
import { surfaceOf } from "./surface";

const INK = 0x39424e;
const [FLOOR, OBJECT, ROAD, WALL, REGION, EVENT, INTEREST] = [
  0xf2f0ea, 0xb9c0c9, 0xd3d5d6, 0xc98f8f, 0x58b08a, 0xf05a28, 0x8a63bd,
];
const LANE_WIDTH = 3.2;
const OBJECT_HEIGHT = 2;
const SPEED_OF_SOUND = 343;

// Flat things lie on one another, in the order of their layers.
export function flat(
  geometry: three.BufferGeometry,
  color: number,
  z: number,
  layer: number,
  opacity = 1,
): three.Mesh {
  const mesh = new three.Mesh(
    geometry,
    new three.MeshBasicMaterial({
      color,
      opacity,
      transparent: opacity < 1,
      depthWrite: false,
      side: three.DoubleSide,
    }),
  );
  mesh.position.z = z;
  mesh.renderOrder = layer;
  return mesh;
}

function lines(ends: three.Vector2[], color: number, z: number): three.LineSegments {
  const segments = new three.LineSegments(
    new three.BufferGeometry().setFromPoints(ends),
    new three.LineBasicMaterial({ color, depthWrite: false }),
  );
  segments.position.z = z;
  segments.renderOrder = 1.5;
  return segments;
}

function ribbons(ends: Float32Array): three.BufferGeometry {
  const corners = new Float32Array((ends.length / 4) * 18);
  for (let i = 0, next = 0; i < ends.length; i += 4) {
    const [dx, dy] = [ends[i + 2] - ends[i], ends[i + 3] - ends[i + 1]];
    const half = (0.47 * LANE_WIDTH) / Math.hypot(dx, dy);
    for (const corner of [0, 1, 2, 2, 1, 3]) {
      const [end, side] = [i + (corner & 2), corner & 1 ? half : -half];
      corners.set([ends[end] - dy * side, ends[end + 1] + dx * side], 3 * next++);
    }
  }
  return new three.BufferGeometry().setAttribute("position", new three.BufferAttribute(corners, 3));
}

export class Scenery {
  readonly regions = new three.Group();
  private readonly fixed = new three.Group();
  private readonly objects = new three.Group();
  private readonly events = new three.Group();
  private world!: World;
  private shut: boolean[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly origin: three.Vector3,
  ) {
    stage.scene.add(this.fixed, this.objects, this.regions, this.events);
  }

  async build(world: World, edits: number): Promise<void> {
    this.world = world;
    const walls = await Promise.all(world.walls.map((wall) => this.solid(wall, edits, WALL, wall.inside)));
    const others = world.regions.filter(({ region }) => !world.walls.some((wall) => wall.region === region));
    const regions = await Promise.all(others.map((region) => this.solid(region, edits, REGION, false)));
    const lanes = world.roads ? this.lanes(new Float32Array(await askForBytes("lanes", { edits }))) : [];
    const interests = world.interests.map(({ at, within }) => this.disc(at, within, INTEREST));
    refill(this.fixed, [...this.building(), ...walls.flat(), ...lanes, ...interests]);
    refill(this.regions, regions.flat());
    refill(
      this.objects,
      world.objects.map((object) => this.block(object)),
    );
  }

  private polygons(shape: { wkt?: string }): Polygon[] {
    return readPolygons(shape.wkt, this.origin);
  }

  private building(): three.Object3D[] {
    const { floors, stairs, roads } = this.world;
    if (floors.length === 0 && !roads)
      return [new three.Box3Helper(new three.Box3(new three.Vector3(), this.stage.size), OBJECT)];
    const grounds = floors.flatMap((floor, level) => {
      const [plan, z] = [this.polygons(floor), floor.height - this.origin.z];
      return [
        flat(new three.ShapeGeometry(shapesOf(plan)), FLOOR, z, level / 100 - 2),
        lines(edgesOf(plan), INK, z),
      ];
    });
    const flights = stairs.map((flight) => {
      const [low, high] = [flight.low, flight.high].map((end) => new three.Vector3(...end).sub(this.origin));
      const aside = new three.Vector3(low.y - high.y, high.x - low.x, 0).setLength(flight.width / 2);
      const [a, b, c, d] = [low, high].flatMap((end) => [end.clone().sub(aside), end.clone().add(aside)]);
      return flat(new three.BufferGeometry().setFromPoints([a, b, c, c, b, d]), ROAD, 0, -1);
    });
    return [...grounds, ...flights];
  }

  // The lines keep a lane in sight when it is narrower than a pixel.
  private lanes(ends: Float32Array): three.Object3D[] {
    const middles = lines(
      Array.from({ length: ends.length / 2 }, (_, i) => new three.Vector2().fromArray(ends, 2 * i)),
      ROAD,
      0,
    );
    return [flat(ribbons(ends), ROAD, 0, -1), middles];
  }

  // Of a wall that holds agents, only the far side is drawn.
  private async solid(shape: Shape, edits: number, color: number, holds: boolean): Promise<three.Object3D[]> {
    if (shape.wkt !== undefined) {
      const [plan, z] = [this.polygons(shape), shape.height - this.origin.z];
      const tint = new three.Color(FLOOR).lerp(new three.Color(color), holds ? 0 : 0.25).getHex();
      return [
        flat(new three.ShapeGeometry(shapesOf(plan)), tint, z, holds ? -2 : -0.5),
        lines(edgesOf(plan), color === WALL ? INK : color, z),
      ];
    }
    if (this.world.dimensions === 2) return [];
    const surface = surfaceOf(await askForBytes("solid", { edits, region: shape.region }));
    const side = holds ? three.BackSide : three.FrontSide;
    return [
      new three.Mesh(
        surface,
        new three.MeshLambertMaterial({
          color,
          side,
          transparent: true,
          opacity: holds ? 0.3 : 0.16,
          depthWrite: false,
        }),
      ),
    ];
  }

  private block(object: World["objects"][number]): three.Object3D {
    if (!object.solid && !object.opaque)
      return lines(edgesOf(this.polygons(object)), REGION, object.height - this.origin.z);
    const geometry = new three.ExtrudeGeometry(shapesOf(this.polygons(object)), {
      depth: OBJECT_HEIGHT,
      bevelEnabled: false,
    });
    const mesh = new three.Mesh(
      geometry,
      new three.MeshLambertMaterial({ color: OBJECT, transparent: true }),
    );
    mesh.position.z = object.height - this.origin.z;
    return mesh;
  }

  private disc(at: number[], radius: number, color: number, inner = 0): three.Mesh {
    const mesh = flat(new three.RingGeometry(inner, radius, 96), color, 0, 3, inner ? 0.7 : 0.2);
    mesh.position.set(at[0], at[1], at[2] ?? 0).sub(this.origin);
    return mesh;
  }

  // An event is marked while it can be sensed, and its first moments by a ring at the speed of sound.
  update(moment: Moment): void {
    this.objects.children.forEach((block, index) => {
      const state = moment.objects.rows[index] ?? { present: 1, open: 0 };
      block.visible = Boolean(state.present);
      (block as three.Mesh<three.BufferGeometry, three.Material>).material.opacity = state.open ? 0.2 : 1;
      this.shut[index] = block.visible && !state.open;
    });
    const unit = this.stage.size.length() / 80;
    const marks = moment.stimuli.rows.flatMap((stimulus) => {
      const at = stimulus.position as number[];
      const front = SPEED_OF_SOUND * (moment.step - Number(stimulus.step) + 0.5) * this.world.dt;
      return [
        this.disc(at, unit, EVENT),
        this.disc(at, unit, EVENT, 0.85 * unit),
        ...(front < 80 * unit ? [this.disc(at, front + unit / 8, EVENT, front)] : []),
      ];
    });
    refill(this.events, marks);
  }

  // The edges that stop sight on the floor at this height.
  screens(height: number): three.Vector2[] {
    const { floors, objects } = this.world;
    const opaque = objects.filter((object, index) => object.opaque && this.shut[index]);
    return edgesOf(
      [...floors, ...opaque]
        .filter((shape) => Math.abs(shape.height - height) < 1)
        .flatMap((shape) => this.polygons(shape)),
    );
  }
}
