// Flat shapes, which the server gives as WKT.
import * as three from "three";

// The outer ring, and then the holes.
export type Polygon = three.Vector2[][];

export function readPolygons(wkt: string | undefined, origin: three.Vector3): Polygon[] {
  const corner = (text: string): three.Vector2 =>
    new three.Vector2().fromArray(text.trim().split(" ").map(Number)).sub(origin);
  return (wkt?.match(/\((?:\s*,?\s*\([^()]+\))+\)/g) ?? []).map((polygon) =>
    (polygon.match(/[-\d][^()]+/g) ?? []).map((ring) => ring.split(",").map(corner)),
  );
}

// The same shape with the middle of its bounds at this point of the model.
export function movedTo(wkt: string, point: number[]): string {
  const middle = new three.Box2()
    .setFromPoints(readPolygons(wkt, new three.Vector3()).flat(2))
    .getCenter(new three.Vector2());
  return wkt.replace(/([-\d][^\s(),]*) ([-\d][^\s(),]*)/g, (_, x: string, y: string) =>
    [Number(x) - middle.x + point[0], Number(y) - middle.y + point[1]]
      .map((value) => Number(value.toPrecision(9)))
      .join(" "),
  );
}

export function shapesOf(polygons: Polygon[]): three.Shape[] {
  return polygons.map(([outer, ...holes]) =>
    Object.assign(new three.Shape(outer), { holes: holes.map((hole) => new three.Path(hole)) }),
  );
}

// Both ends of each.
export function edgesOf(polygons: Polygon[]): three.Vector2[] {
  return polygons.flat().flatMap((ring) => ring.slice(1).flatMap((corner, i) => [ring[i], corner]));
}

// The corners of what is seen from a point, within an angle to each side of a heading.
export function fanOfSight(
  eye: three.Vector2,
  heading: number,
  half: number,
  range: number,
  edges: three.Vector2[],
): three.Vector2[] {
  const rays = Array.from({ length: 181 }, (_, i) =>
    new three.Vector2(range, 0).rotateAround(new three.Vector2(), heading + half * (i / 90 - 1)),
  );
  for (let i = 0; i < edges.length; i += 2) {
    const [from, along] = [edges[i].clone().sub(eye), edges[i + 1].clone().sub(edges[i])];
    if (from.length() > range + along.length()) continue;
    for (const ray of rays) {
      const [far, share] = [from.cross(along) / ray.cross(along), from.cross(ray) / ray.cross(along)];
      if (far > 0 && far < 1 && share >= 0 && share <= 1) ray.multiplyScalar(far);
    }
  }
  return [eye, ...rays.map((ray) => ray.add(eye))];
}
