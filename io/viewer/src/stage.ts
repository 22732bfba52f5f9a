// The canvas, its two cameras, and the cutting plane. Places are from the origin of the space, with z up.
import * as three from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

const BACKGROUND = 0xffffff;
const FIELD_OF_VIEW = 30;
// A space that is longer than this many of its widths, such as a highway, opens on its middle.
const LONGEST_VIEW = 10;
// A press that moves farther, in pixels, turns the view and is no click.
const CLICK_SLACK = 4;

export class Stage {
  readonly scene = new three.Scene();
  readonly renderer: three.WebGLRenderer;
  camera!: three.OrthographicCamera | three.PerspectiveCamera;
  onView = (): void => {};
  onClick: (pixel: three.Vector2) => void = () => {};
  private controls?: OrbitControls;
  private isDue = false;

  constructor(
    readonly canvas: HTMLCanvasElement,
    readonly size: three.Vector3,
  ) {
    this.renderer = new three.WebGLRenderer({ canvas, antialias: true });
    this.renderer.setClearColor(BACKGROUND);
    this.renderer.setPixelRatio(devicePixelRatio);
    const sun = new three.DirectionalLight(0xffffff, 1.3);
    sun.position.set(-1, -2, 3);
    this.scene.add(new three.AmbientLight(0xffffff, 2), sun);
    const pressed = new three.Vector2();
    canvas.addEventListener("pointerdown", (event) => pressed.set(event.offsetX, event.offsetY));
    canvas.addEventListener("click", (event) => {
      const pixel = new three.Vector2(event.offsetX, event.offsetY);
      if (pixel.distanceTo(pressed) < CLICK_SLACK) this.onClick(pixel);
    });
    new ResizeObserver(() => this.fit()).observe(canvas);
  }

  look(isFlat: boolean): void {
    const reach = this.size.length();
    const centre = this.size.clone().multiplyScalar(0.5);
    const fullness = (Math.sqrt(3) * Math.min(...this.size.toArray())) / reach;
    this.controls?.dispose();
    this.camera = isFlat
      ? new three.OrthographicCamera(-1, 1, 1, -1, reach / 10, 3 * reach)
      : new three.PerspectiveCamera(FIELD_OF_VIEW, 1, reach / 200, 20 * reach);
    if (isFlat) this.camera.zoom = Math.max(this.size.x / this.size.y / LONGEST_VIEW, 1);
    this.camera.up.set(0, isFlat ? 1 : 0, isFlat ? 0 : 1);
    const back = isFlat
      ? new three.Vector3(0, 0, 1.5)
      : new three.Vector3(-0.4, -0.8, 0.55).setLength(1.55 + 0.55 * fullness);
    this.camera.position.copy(centre).addScaledVector(back, reach);
    this.controls = new OrbitControls(this.camera, this.canvas);
    this.controls.target.copy(centre);
    this.controls.zoomToCursor = true;
    this.controls.enableRotate = !isFlat;
    if (isFlat) this.controls.mouseButtons.LEFT = three.MOUSE.PAN;
    this.controls.addEventListener("change", () => this.noteView());
    this.controls.update();
    this.fit();
  }

  private fit(): void {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    this.renderer.setSize(width, height, false);
    if (this.camera instanceof three.PerspectiveCamera) {
      this.camera.aspect = width / height;
    } else {
      const half = 0.53 * Math.max(this.size.y, (this.size.x * height) / width);
      Object.assign(this.camera, {
        top: half,
        bottom: -half,
        right: (half * width) / height,
        left: (-half * width) / height,
      });
    }
    this.camera.updateProjectionMatrix();
    this.noteView();
  }

  private noteView(): void {
    this.camera.updateMatrixWorld();
    this.redraw();
    this.onView();
  }

  get cut(): three.Plane | undefined {
    return this.renderer.clippingPlanes[0];
  }

  // What lies beyond this share of the axis is hidden. The camera looks from the low end of x and y.
  cutAcross(axis: number | null, share: number): void {
    const side = axis === 2 ? -1 : 1;
    this.renderer.clippingPlanes =
      axis === null
        ? []
        : [
            new three.Plane(
              new three.Vector3().setComponent(axis, side),
              -side * share * this.size.getComponent(axis),
            ),
          ];
    this.noteView();
  }

  frustum(): three.Frustum {
    const view = this.camera.projectionMatrix.clone().multiply(this.camera.matrixWorldInverse);
    return new three.Frustum().setFromProjectionMatrix(view);
  }

  planes(): number[][] {
    return [...this.frustum().planes, ...this.renderer.clippingPlanes].map((plane) => [
      ...plane.normal.toArray(),
      plane.constant,
    ]);
  }

  // In pixels, with a depth that grows away from the eye.
  project(place: three.Vector3): three.Vector3 {
    const { x, y, z } = place.project(this.camera);
    return place.set(((x + 1) / 2) * this.canvas.clientWidth, ((1 - y) / 2) * this.canvas.clientHeight, z);
  }

  pixelsPerLength(place: three.Vector3): number {
    const depth = this.camera instanceof three.PerspectiveCamera ? place.distanceTo(this.camera.position) : 1;
    return (this.camera.projectionMatrix.elements[5] * this.canvas.clientHeight) / 2 / depth;
  }

  placeOn(plane: three.Plane, pixel: three.Vector2): three.Vector3 | null {
    const caster = new three.Raycaster();
    caster.setFromCamera(
      new three.Vector2(
        (2 * pixel.x) / this.canvas.clientWidth - 1,
        1 - (2 * pixel.y) / this.canvas.clientHeight,
      ),
      this.camera,
    );
    return caster.ray.intersectPlane(plane, new three.Vector3());
  }

  redraw(): void {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      this.renderer.render(this.scene, this.camera);
    });
  }

  picture(): string {
    this.renderer.render(this.scene, this.camera);
    return this.canvas.toDataURL("image/png");
  }
}

// Replaces what the group holds, and releases that.
export function refill(group: three.Group, parts: three.Object3D[]): void {
  group.traverse((part) => {
    const { geometry, material } = part as three.Mesh<three.BufferGeometry, three.Material>;
    geometry?.dispose();
    material?.dispose();
  });
  group.clear();
  for (const part of parts) group.add(part);
}
