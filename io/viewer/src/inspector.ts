// One agent: its state, its plan, its field of view, and the meta-agent that it is in.
import * as three from "three";
import { type AgentType, type Cell, lookUp, type Row } from "./api";
import { attempt, button, byId, grouped, heading, make, rounded, row, textBox } from "./dom";
import { fanOfSight } from "./outlines";
import { flat, type Scenery } from "./scenery";
import type { Session } from "./session";
import { refill, type Stage } from "./stage";

const [MARK, SIGHT] = [0xe6007e, 0xf2c230];
const KINDS = ["", "body", "group"];

function written(cell: Cell, isTruth: boolean): string {
  if (Array.isArray(cell)) return `[${cell.map((part) => written(part, false)).join(", ")}]`;
  return isTruth ? String(Boolean(cell)) : typeof cell === "number" ? rounded(cell) : cell;
}

function planOf(type: AgentType, number: number): HTMLElement[] {
  const current = type.tasks[number - 1];
  if (!current)
    return type.tasks.length && number === 0
      ? [make("p", { className: "faint" }, "It has no plan at present.")]
      : [];
  const tasks = type.tasks.filter((task) => task.first === current.first);
  return [
    make("p", {}, `Plan: ${current.plan}`),
    make(
      "ol",
      {},
      ...tasks.map((task) => make("li", { className: task === current ? "current" : "" }, task.task)),
    ),
  ];
}

export class Inspector {
  id?: number;
  typeName = "";
  onMove = (): void => {};
  private readonly marks = new three.Group();
  private readonly state = make("div");
  private readonly tree = make("div", { id: "tree" });

  constructor(
    private readonly session: Session,
    private readonly stage: Stage,
    private readonly scenery: Scenery,
    private readonly origin: three.Vector3,
  ) {
    stage.scene.add(this.marks);
  }

  async open(id: number | undefined, keepsTree = false): Promise<void> {
    this.id = id;
    if (!keepsTree) this.tree.replaceChildren();
    byId("inspector").replaceChildren(...(id === undefined ? [] : [this.state, this.tree]));
    await this.refresh();
  }

  async refresh(): Promise<void> {
    const { id, session } = this;
    const [agent] = id === undefined ? [] : (await lookUp(session.when, "agents", "id", id)).rows;
    if (id !== this.id) return;
    const type = agent && session.world.types[Number(agent.type)];
    refill(this.marks, type && agent.position ? this.mark(agent, type) : []);
    this.stage.redraw();
    // What is being typed is not overwritten.
    if (document.activeElement instanceof HTMLInputElement && this.state.contains(document.activeElement))
      return;
    this.typeName = type?.name ?? "";
    this.state.replaceChildren(
      heading(`${type?.name ?? "agent"} ${id}`),
      ...(type ? this.describe(agent, type) : ["It is not there at this step."]),
    );
  }

  act(action: string): Promise<void> {
    return this.session.act(`id == ${this.id}`, action, this.typeName);
  }

  private describe(agent: Row, type: AgentType): HTMLElement[] {
    const cells = type.fields
      .filter(({ name }) => name in agent)
      .map(({ name, truth, settable, labels }) => {
        const text = labels?.[Number(agent[name])] ?? written(agent[name], truth);
        const value =
          this.session.canEdit && settable
            ? textBox(name, text, (typed) =>
                this.act(`${name} = ${typed}`).then(() => (document.activeElement as HTMLElement).blur()),
              )
            : text;
        return make("tr", {}, make("td", { title: name }, name), make("td", {}, value));
      });
    const actions = [
      ...(agent.parent
        ? [button("Open its meta-agent", () => this.openMetaAgent(Number(agent.parent)))]
        : []),
      ...(this.session.canEdit && !this.session.world.placeless ? [button("Move", () => this.onMove())] : []),
      ...(this.session.canEdit ? [button("Remove", () => this.act("remove()"))] : []),
    ];
    return [row(...actions), ...planOf(type, Number(agent["plan.task"])), make("table", {}, ...cells)];
  }

  private mark(agent: Row, type: AgentType): three.Object3D[] {
    const [x, y, z = 0] = agent.position as number[];
    const place = new three.Vector3(x, y, z).sub(this.origin);
    const radius = Math.max(1.25 * Number(agent.radius ?? 0), 7 / this.stage.pixelsPerLength(place));
    const ring = flat(new three.RingGeometry(radius, 1.35 * radius, 32), MARK, 0, 5, 0.99);
    (ring.material as three.Material).depthTest = false;
    ring.position.copy(place);
    ring.quaternion.copy(this.stage.camera.quaternion);
    if (!type.vision) return [ring];
    const [east, north] = (agent.heading ?? [1, 0]) as number[];
    const half = agent.heading ? Math.acos(Math.max(type.vision.cosine, -1)) : Math.PI;
    const fan = fanOfSight(
      new three.Vector2(place.x, place.y),
      Math.atan2(north, east),
      half,
      type.vision.range,
      this.scenery.screens(z),
    );
    return [ring, flat(new three.ShapeGeometry(new three.Shape(fan)), SIGHT, place.z, 4, 0.4)];
  }

  // From the top, with the way down to this one open.
  async openMetaAgent(id: number): Promise<void> {
    const path: Row[] = [];
    for (let next = id; next; next = Number(path[0].parent)) {
      const [found] = (await lookUp(this.session.when, "meta_agents", "id", next)).rows;
      if (!found || path.some((known) => known.id === next))
        throw new Error("The meta-agent is not there at this step.");
      path.unshift(found);
    }
    this.tree.replaceChildren(
      make("p", { className: "faint" }, `At step ${grouped(this.session.moment?.step ?? 0)}:`),
      this.branch(path[0], new Set(path.map((meta) => meta.id))),
    );
    this.tree.scrollIntoView({ block: "nearest" });
  }

  private branch(meta: Row, opened: Set<Cell>): HTMLElement {
    const title = `${KINDS[Number(meta.kind)]} of ${grouped(Number(meta.size))}, confidence ${Number(meta.confidence).toFixed(2)}`;
    const details = make(
      "details",
      { open: opened.has(meta.id) },
      make("summary", { title: String(meta.id) }, title),
    );
    const { when, world } = this.session;
    const fill = async (): Promise<void> => {
      const [metas, agents] = await Promise.all(
        ["meta_agents", "agents"].map((table) => lookUp(when, table, "parent", Number(meta.id))),
      );
      const more = metas.count + agents.count - metas.rows.length - agents.rows.length;
      details.append(
        ...metas.rows.map((child) => this.branch(child, opened)),
        ...agents.rows.map(({ id, type }) =>
          make(
            "div",
            {},
            button(`${world.types[Number(type)].name} ${id}`, () => this.open(Number(id), true), "link"),
          ),
        ),
        ...(more ? [make("div", { className: "faint" }, `and ${grouped(more)} more`)] : []),
      );
    };
    details.addEventListener("toggle", attempt(fill), { once: true });
    return details;
  }
}
