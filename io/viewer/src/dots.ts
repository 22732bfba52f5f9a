// Agents as shaded balls, and sites as tiles. Each is one point, which the shader gives its shape.
import * as three from "three";
import type { Sample } from "./api";
import type { Stage } from "./stage";

const VERTEX = `
#include <clipping_planes_pars_vertex>
attribute float radius;
attribute vec4 paint;
uniform float halfHeight, leastPixels;
varying vec4 colour;
void main() {
  vec4 mvPosition = modelViewMatrix * vec4(position, 1.0);
  #include <clipping_planes_vertex>
  gl_Position = paint.a > 0.0 ? projectionMatrix * mvPosition : vec4(2.0, 2.0, 2.0, 1.0);
  gl_PointSize = max(2.0 * radius * projectionMatrix[1][1] * halfHeight / gl_Position.w, leastPixels);
  colour = paint;
}`;

const FRAGMENT = `
#include <clipping_planes_pars_fragment>
uniform bool isRound;
varying vec4 colour;
void main() {
  vec4 diffuseColor = colour;
  #include <clipping_planes_fragment>
  vec2 across = 2.0 * gl_PointCoord - 1.0;
  float square = dot(across, across);
  if (isRound && square > 1.0) discard;
  float light = isRound ? 0.62 + 0.5 * dot(vec3(across, sqrt(1.0 - square)), vec3(-0.35, -0.45, 0.82)) : 1.0;
  gl_FragColor = vec4(colour.rgb * light, 1.0);
}`;

const PICKING_PIXELS = 8;

export class Dots {
  sample?: Sample;
  private readonly points: three.Points<three.BufferGeometry, three.ShaderMaterial>;
  private paint: Uint8Array = new Uint8Array();

  constructor(
    private readonly stage: Stage,
    isRound: boolean,
  ) {
    const uniforms = { halfHeight: { value: 1 }, leastPixels: { value: 1 }, isRound: { value: isRound } };
    const material = new three.ShaderMaterial({
      vertexShader: VERTEX,
      fragmentShader: FRAGMENT,
      uniforms,
      clipping: true,
      depthWrite: isRound,
    });
    this.points = new three.Points(new three.BufferGeometry(), material);
    this.points.frustumCulled = false;
    this.points.renderOrder = isRound ? 2 : 1;
    this.points.onBeforeRender = () => {
      uniforms.halfHeight.value = stage.canvas.height / 2;
    };
    stage.scene.add(this.points);
  }

  // `paint` has four bytes for each, of which the last is 0 for one that is hidden.
  show(sample: Sample, paint: Uint8Array, lift: number): void {
    this.sample = sample;
    this.paint = paint;
    this.points.geometry.dispose();
    this.points.geometry = new three.BufferGeometry()
      .setAttribute("position", new three.BufferAttribute(sample.places, 3))
      .setAttribute("radius", new three.BufferAttribute(sample.radii, 1))
      .setAttribute("paint", new three.BufferAttribute(paint, 4, true));
    this.points.position.z = lift;
    // Those that are too small to see get a size that suits their number.
    this.points.material.uniforms.leastPixels.value =
      devicePixelRatio * Math.min(Math.max(300 / Math.sqrt(sample.count + 1), 2.5), 7);
    this.stage.redraw();
  }

  // The id of the foremost under the pointer, or else of the nearest to it.
  pick(pixel: three.Vector2): number | undefined {
    const place = new three.Vector3();
    let best: number | undefined;
    let least = PICKING_PIXELS;
    for (let i = 0; this.sample && i < this.sample.count; i++) {
      place.fromArray(this.sample.places, 3 * i).add(this.points.position);
      if (!this.paint[4 * i + 3]) continue;
      const radius = this.sample.radii[i] * this.stage.pixelsPerLength(place);
      const { x, y, z } = this.stage.project(place);
      const miss = Math.hypot(x - pixel.x, y - pixel.y) - radius;
      const score = miss > 0 ? miss : z - 2;
      if (score < least) [least, best] = [score, this.sample.ids[i]];
    }
    return best;
  }
}
