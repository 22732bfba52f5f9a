// Fetches what is in view at the session's step, and paints it as the user has chosen.
import { type Moment, type Sample, sample } from "./api";
import { BY_META_AGENT, BY_RANK, BY_TYPE, colourAgents, colourSites, paint, typeSwitches } from "./colours";
import { button, byId, grouped, heading, labelled, make, menu, offer, row, toggle } from "./dom";
import { Dots } from "./dots";
import type { Scenery } from "./scenery";
import type { Session } from "./session";
import type { Stage } from "./stage";
import { Substance } from "./substance";

const NO_FIELD = "none";
const BUDGETS = ["20,000", "100,000", "500,000"];
const KEYS = ["id", "type", "parent", "position"];

// Half the distance to the nearest other, for a typical one.
function usualSpacing({ places, count }: Sample): number {
  const nearest = Array.from({ length: Math.min(count, 9) }, (_, probe) => {
    const at = 3 * Math.floor(((probe + 0.5) * count) / 9);
    let least = Infinity;
    for (let i = 0; i < 3 * count; i += 3)
      least = Math.min(
        least,
        Math.hypot(places[i] - places[at], places[i + 1] - places[at + 1], places[i + 2] - places[at + 2]) ||
          Infinity,
      );
    return least;
  });
  const middle = nearest.sort((a, b) => a - b)[nearest.length >> 1];
  return Number.isFinite(middle) ? middle / 2 : 0;
}

export class Picture {
  readonly agents: Dots;
  private readonly sites: Dots;
  private readonly sheet: Substance;
  private readonly hidden = new Set<number>();
  private readonly changed = (): void => this.session.go(this.session.when);
  private readonly colour = menu([BY_TYPE], this.changed);
  private readonly field = menu([], this.changed);
  private readonly fieldRow = row(labelled("Field", this.field));
  private readonly substance = menu([], this.changed);
  private readonly substanceRow = row(labelled("Slice", this.substance));
  private readonly budget = menu(BUDGETS, this.changed);
  private readonly switches = make("div");
  private readonly keys = make("div");
  private switchesFor = "";

  constructor(
    private readonly session: Session,
    private readonly stage: Stage,
    scenery: Scenery,
  ) {
    this.sites = new Dots(stage, false);
    this.agents = new Dots(stage, true);
    this.sheet = new Substance(stage, session.world.dimensions === 2);
    const view = menu(["2-D", "3-D"], () => stage.look(view.selectedIndex === 0));
    const cut = (): void =>
      stage.cutAcross(axis.selectedIndex ? axis.selectedIndex - 1 : null, depth.valueAsNumber);
    const axis = menu(["none", ..."xyz".slice(0, session.world.dimensions)], cut);
    const depth = make("input", {
      type: "range",
      min: "0",
      max: "1",
      step: "0.002",
      ariaLabel: "Depth of the cut",
      oninput: cut,
    });
    // In a volume they would veil the agents.
    scenery.regions.visible = session.world.dimensions === 2 || session.world.floors.length > 0;
    const regions = toggle(["regions"], scenery.regions.visible, (isShown) => {
      scenery.regions.visible = isShown;
      stage.redraw();
    });
    const save = (): void =>
      make("a", { href: stage.picture(), download: `step-${session.moment?.step}.png` }).click();
    view.ariaLabel = "View";
    depth.valueAsNumber = 0.5;
    view.selectedIndex = session.world.dimensions - 2;
    this.budget.selectedIndex = 1;
    stage.look(view.selectedIndex === 0);
    stage.onView = this.changed;
    byId("legend").append(this.switches, this.keys);
    byId("look").append(
      heading("View"),
      row(view, regions, make("span"), button("Save picture", save)),
      row(labelled("Colour", this.colour)),
      this.fieldRow,
      this.substanceRow,
      row(labelled("Cut", axis), depth),
      row(labelled("At most", this.budget)),
    );
  }

  private offerColumns({ tables, substances, fluid }: Moment): void {
    const states = (table: string): string[] =>
      tables[table]?.columns.filter((name) => !KEYS.includes(name)) ?? [];
    offer(this.colour, [
      BY_TYPE,
      ...(tables.agents?.columns.includes("parent") ? [BY_META_AGENT] : []),
      BY_RANK,
      ...states("agents"),
    ]);
    offer(this.field, [...states("sites"), NO_FIELD]);
    this.fieldRow.hidden = !tables.sites;
    // The choice outlasts a frame that has no substances or fluid.
    const sheets = [...substances, ...fluid];
    if (sheets.length) offer(this.substance, [...sheets, NO_FIELD]);
    this.substanceRow.hidden = !sheets.length;
  }

  async show(moment: Moment, selected?: Set<number>): Promise<void> {
    this.offerColumns(moment);
    const { when, world } = this.session;
    const [by, field] = [this.colour.value, this.field.value === NO_FIELD ? "" : this.field.value];
    const [planes, most] = [this.stage.planes(), Number(this.budget.value.replaceAll(",", ""))];
    const substance = [...moment.substances, ...moment.fluid].includes(this.substance.value)
      ? this.substance.value
      : "";
    const [agents, metas, sites, scale] = await Promise.all([
      sample(when, "agents", by === BY_META_AGENT ? "parent" : by, planes, most),
      by === BY_META_AGENT ? sample(when, "meta_agents", "parent", [], most) : undefined,
      moment.tables.sites && sample(when, "sites", field, planes, most),
      this.sheet.show(when, substance),
    ]);
    const colouring = colourAgents(
      by,
      agents,
      world,
      new Map(Array.from(metas?.ids ?? [], (id, i) => [id, metas?.values[i] ?? 0])),
    );
    const legend = [...colouring.legend, ...scale];
    if (sites) {
      const [half, ground] = [usualSpacing(sites), colourSites(field, sites)];
      sites.radii.fill(0.94 * half);
      if (sites.count === sites.inView) agents.radii = agents.radii.map((radius) => radius || 0.85 * half);
      this.sites.show(sites, paint(sites, ground, new Set()), 0);
      legend.push(...ground.legend);
    }
    agents.radii = agents.radii.map(
      (radius, i) => radius || (world.types[agents.types[i]]?.drives ? 1.5 : 0),
    );
    this.agents.show(
      agents,
      paint(agents, colouring, this.hidden, selected),
      world.floors.length && !sites ? 0.3 : 0,
    );
    this.keys.replaceChildren(...legend);
    if (this.switchesFor !== by)
      this.switches.replaceChildren(
        ...typeSwitches(world, (this.switchesFor = by), this.hidden, this.changed),
      );
    const part =
      agents.count < agents.inView
        ? `A sample of ${grouped(agents.count)} of about ${grouped(agents.inView)}`
        : grouped(agents.count);
    byId("tally").textContent = `${part} in view, of ${grouped(moment.tables.agents?.count ?? 0)} agents`;
  }
}
