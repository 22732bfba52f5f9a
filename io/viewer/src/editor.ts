// The edits of a live run. Each becomes a line of edits.jsonl, in the model's own terms.
import * as three from "three";
import type { Edit, Shape } from "./api";
import { button, byId, type Child, heading, labelled, make, menu, notify, row, textBox, toggle } from "./dom";
import { movedTo } from "./outlines";
import type { Session } from "./session";
import type { Stage } from "./stage";

type Point = number[];

export class Editor {
  private aim?: { hint: string; clicks: number; points: Point[]; work: (points: Point[]) => Promise<void> };
  private readonly things = make("div");
  private shown = "";

  constructor(
    private readonly session: Session,
    private readonly stage: Stage,
    private readonly origin: three.Vector3,
  ) {
    if (!session.history.live) return;
    const written = textBox("Edit as JSON", "", (text) => session.edit(JSON.parse(text)));
    written.placeholder = 'Any edit, as {"event": {"do": "remove()"}}';
    byId("editor").append(
      heading("Edit"),
      ...this.parameters(),
      ...this.additions(),
      this.things,
      row(written),
    );
    addEventListener("keydown", (event) => event.key === "Escape" && this.disarm());
  }

  askForPoints(hint: string, clicks: number, work: (points: Point[]) => Promise<void>): void {
    this.aim = { hint, clicks, points: [], work };
    this.stage.canvas.classList.add("aiming");
    notify(`${hint} Escape cancels.`);
  }

  private disarm(): void {
    this.aim = undefined;
    this.stage.canvas.classList.remove("aiming");
    notify("");
  }

  get isAiming(): boolean {
    return this.aim !== undefined;
  }

  // The highest that is not cut away.
  private get floor(): { name: string; height: number } | undefined {
    const { floors } = this.session.world;
    const isShown = (height: number): boolean =>
      this.stage.cut?.normal.z ? this.stage.cut.constant >= height - this.origin.z : true;
    return floors.filter(({ height }) => isShown(height)).pop() ?? floors[0];
  }

  // A click means a point on that floor, or else on the cutting plane, or else half way up the space.
  async click(pixel: three.Vector2): Promise<void> {
    const { aim, floor, stage } = this;
    const level = new three.Plane(
      new three.Vector3(0, 0, -1),
      floor ? floor.height - this.origin.z : stage.size.z / 2,
    );
    const place =
      (!floor && stage.size.z > 0 && stage.cut && stage.placeOn(stage.cut, pixel)) ||
      stage.placeOn(level, pixel);
    if (!aim || !place) return;
    const digits = Math.max(Math.ceil(4 - Math.log10(stage.size.length())), 1);
    aim.points.push(
      place
        .add(this.origin)
        .toArray()
        .slice(0, this.session.world.dimensions)
        .map((value) => Number(value.toFixed(digits))),
    );
    if (aim.points.length < aim.clicks) return notify(aim.hint);
    this.disarm();
    await aim.work(aim.points);
  }

  private tool(label: string, hint: string, clicks: number, edit: (points: Point[]) => Edit): HTMLElement {
    return button(label, () => this.askForPoints(hint, clicks, (points) => this.session.edit(edit(points))));
  }

  private parameters(): HTMLElement[] {
    const { parameters } = this.session.world;
    if (parameters.length === 0) return [];
    const set = (): Promise<void> => this.session.edit({ event: { set: { [name.value]: value.value } } });
    const value = textBox("Value", parameters[0].text, set);
    const name = menu(
      parameters.map((parameter) => parameter.name),
      () => (value.value = parameters[name.selectedIndex].text),
    );
    name.ariaLabel = "Parameter";
    return [row(name, value, button("Set", set))];
  }

  private additions(): HTMLElement[] {
    const { types, stimuli, shares, floors, placeless } = this.session.world;
    const [type, count] = [menu(types.map(({ name }) => name)), textBox("Count", "1")];
    const radius = textBox("Radius", String(Number((this.stage.size.length() / 40).toPrecision(1))));
    const kind = menu(stimuli.map(({ name }) => name));
    const add = (place: object): Edit => ({ event: { add: { [type.value]: count.value }, ...place } });
    const addAgents = (): unknown =>
      placeless || types[type.selectedIndex].drives
        ? this.session.edit(add({}))
        : this.askForPoints("Click where they are to be.", 1, ([at]) =>
            this.session.edit(add({ in: { sphere: { at, radius: radius.value } } })),
          );
    const adder = row(labelled("Agents", type), labelled("count", count), button("Add", addAgents));
    if (placeless) return [adder];
    return [
      adder,
      ...(stimuli.length
        ? [
            row(
              labelled("Event", kind),
              this.tool("Trigger", "Click where it happens.", 1, ([at]) => ({
                event: { emit: { [kind.value]: at } },
              })),
            ),
          ]
        : []),
      row(
        labelled("Radius", radius),
        this.tool(floors.length ? "Add object" : "Add wall", "Click two opposite corners.", 2, ([from, to]) =>
          this.obstacle(from, to),
        ),
        ...(shares
          ? [
              this.tool("Add interest", "Click the point of interest.", 1, ([near]) => ({
                interest: { near, within: radius.value },
              })),
            ]
          : []),
      ),
    ];
  }

  // In a volume, it reaches right through along the axis on which the two corners agree.
  private obstacle(from: Point, to: Point): Edit {
    const { objects, floors, origin, size } = this.session.world;
    if (floors.length === 0) {
      const level = from.findIndex((value, axis) => from.length === 3 && value === to[axis]);
      if (level >= 0) [from[level], to[level]] = [origin[level], origin[level] + size[level]];
      return { wall: { outside: { box: { from, to } } } };
    }
    const floor = floors.length > 1 ? this.floor?.name : undefined;
    return {
      objects: {
        [`added_${objects.length + 1}`]: {
          shape: { box: { from: from.slice(0, 2), to: to.slice(0, 2) } },
          floor,
        },
      },
    };
  }

  private mover(shape: Shape, edit: (wkt: string) => Edit): Child[] {
    const { wkt } = shape;
    return wkt
      ? [this.tool("Move", "Click where its middle is to be.", 1, ([at]) => edit(movedTo(wkt, at)))]
      : [];
  }

  show(): void {
    const { world, moment, history } = this.session;
    const key = JSON.stringify([moment?.edits, moment?.objects]);
    if (!history.live || !moment || key === this.shown) return;
    this.shown = key;
    const named = (name: string, ...children: Child[]): HTMLElement =>
      Object.assign(row(make("span", {}, name), ...children), { role: "group", ariaLabel: name });
    const remover = (edit: Edit): HTMLElement => button("Remove", () => this.session.edit(edit));
    const objects = world.objects.slice(0, moment.objects.rows.length).map((object, index) => {
      const switches = ["open", "present"].map((fact) =>
        toggle([fact], Boolean(moment.objects.rows[index][fact]), (value) =>
          this.session
            .edit({ event: { set: { [`${object.name}.${fact}`]: value } } })
            .finally(() => (this.shown = "")),
        ),
      );
      return named(
        object.name,
        ...switches,
        ...this.mover(object, (shape) => ({ objects: { [object.name]: { shape } } })),
      );
    });
    const walls = world.walls.map((wall) => {
      const moved = (shape: string): Edit =>
        wall.name
          ? { regions: { [wall.name]: shape } }
          : { remove_wall: wall.number, wall: { [wall.inside ? "inside" : "outside"]: shape } };
      return named(
        wall.name ?? `wall ${wall.number}`,
        ...this.mover(wall, moved),
        remover({ remove_wall: wall.number }),
      );
    });
    const interests = world.interests.map(({ number }) =>
      named(`interest ${number}`, remover({ remove_interest: number })),
    );
    this.things.replaceChildren(...objects, ...walls, ...interests);
  }
}
