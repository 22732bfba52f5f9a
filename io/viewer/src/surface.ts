// The surface of a solid from its signed distances on a grid, by Gibson's surface nets: a corner in each cell
// that the surface passes through, and a face across each edge whose ends differ in sign.
import * as three from "three";

const HEADING = 7;

export function surfaceOf(bytes: ArrayBuffer): three.BufferGeometry {
  const [x0, y0, z0, spacing, ...counts] = new Float64Array(bytes, 0, HEADING);
  const distances = new Int8Array(bytes, 8 * HEADING);
  const strides = [1, counts[0], counts[0] * counts[1]];
  const corners: number[] = [];
  const faces: number[] = [];
  const cornerOf = new Map<number, number>();
  const crosses = (at: number, axis: number): boolean =>
    distances[at] < 0 !== distances[at + strides[axis]] < 0;
  const pointAt = (at: number): number[] =>
    strides.map((stride, axis) => Math.floor(at / stride) % counts[axis]);

  const cornerIn = (cell: number): number => {
    const known = cornerOf.get(cell);
    if (known !== undefined) return known;
    const sum = new three.Vector3();
    let crossings = 0;
    for (let edge = 0; edge < 12; edge++) {
      const axis = edge % 3;
      const at =
        cell + (edge % 6 < 3 ? 0 : strides[(axis + 1) % 3]) + (edge < 6 ? 0 : strides[(axis + 2) % 3]);
      if (!crosses(at, axis)) continue;
      const point = pointAt(at);
      point[axis] += (distances[at] + 0.5) / (distances[at] - distances[at + strides[axis]]);
      sum.add(new three.Vector3().fromArray(point));
      crossings++;
    }
    corners.push(
      ...sum
        .multiplyScalar(spacing / crossings)
        .add(new three.Vector3(x0, y0, z0))
        .toArray(),
    );
    cornerOf.set(cell, cornerOf.size);
    return cornerOf.size - 1;
  };

  for (let at = 0; at < distances.length - strides[2]; at++)
    for (let axis = 0; axis < 3; axis++) {
      if (
        !crosses(at, axis) ||
        pointAt(at).some((index, k) => index === counts[k] - 1 || (index === 0 && k !== axis))
      )
        continue;
      const [u, v] = [strides[(axis + 1) % 3], strides[(axis + 2) % 3]];
      const quad = [at, at - u, at - u - v, at - v].map(cornerIn);
      if (distances[at] >= 0) quad.reverse();
      faces.push(quad[0], quad[1], quad[2], quad[0], quad[2], quad[3]);
    }
  const geometry = new three.BufferGeometry()
    .setAttribute("position", new three.Float32BufferAttribute(corners, 3))
    .setIndex(faces);
  geometry.computeVertexNormals();
  return geometry;
}
