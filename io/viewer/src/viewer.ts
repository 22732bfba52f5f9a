// Puts the page together, and keeps it up to date. Only one refresh is under way at a time.
import * as three from "three";
import { ask, command, Gone, type History, type Moment, type World } from "./api";
import { Clock } from "./clock";
import { attempt, byId, notify } from "./dom";
import { Editor } from "./editor";
import { Inspector } from "./inspector";
import { Picture } from "./picture";
import { showPlots } from "./plots";
import { Scenery } from "./scenery";
import { Selection } from "./selection";
import { Session } from "./session";
import { Stage } from "./stage";

// In milliseconds.
const [SHORTEST_FRAME, BETWEEN_STATUSES, BETWEEN_HISTORIES] = [60, 300, 1500];

class Viewer {
  private readonly scenery: Scenery;
  private readonly picture: Picture;
  private readonly clock: Clock;
  private readonly inspector: Inspector;
  private readonly selection: Selection;
  private readonly editor: Editor;
  private builtFor = -1;
  private statusAt = -Infinity;
  private historyAt = performance.now();

  constructor(private readonly session: Session) {
    const { world } = session;
    const origin = new three.Vector3(...world.origin);
    const stage = new Stage(byId<HTMLCanvasElement>("stage"), new three.Vector3(...world.size));
    document.title = `${world.name} - holon`;
    Object.assign(byId("name"), { textContent: world.name, title: world.description });
    this.scenery = new Scenery(stage, origin);
    this.picture = new Picture(session, stage, this.scenery);
    this.clock = new Clock(session);
    this.inspector = new Inspector(session, stage, this.scenery, origin);
    this.selection = new Selection(session, (id) => this.inspector.open(id));
    this.editor = new Editor(session, stage, origin);
    this.inspector.onMove = () =>
      this.editor.askForPoints("Click where it is to be.", 1, ([at]) =>
        this.inspector.act(`position = [${at.join(", ")}]`),
      );
    stage.onClick = (pixel) =>
      attempt(() =>
        this.editor.isAiming
          ? this.editor.click(pixel)
          : this.inspector.open(this.picture.agents.pick(pixel)),
      )();
  }

  private async poll(): Promise<void> {
    const { session } = this;
    if (session.history.live && performance.now() - this.statusAt > BETWEEN_STATUSES) {
      session.status = await command("status");
      this.statusAt = performance.now();
    }
    session.isStale ||=
      session.canEdit && (!session.status.paused || session.status.step !== session.moment?.step);
    if (performance.now() - this.historyAt < BETWEEN_HISTORIES) return;
    await session.catchUp();
    this.historyAt = performance.now();
    showPlots(session.history.series, session.moment?.step ?? 0);
  }

  private async refresh(): Promise<void> {
    const { session } = this;
    session.isStale = false;
    if (session.when === null && !session.history.live) return;
    const moment = await ask<Moment>("moment", { step: session.when });
    if (moment.edits !== this.builtFor || session.isRewound) {
      session.isRewound = false;
      session.world = await ask<World>("scene", { edits: moment.edits });
      await this.scenery.build(session.world, moment.edits);
      this.builtFor = moment.edits;
    }
    await this.picture.show(moment, this.selection.ids);
    session.moment = moment;
    this.scenery.update(moment);
    this.editor.show();
    showPlots(session.history.series, moment.step);
    await this.inspector.refresh();
  }

  async run(): Promise<void> {
    for (;;) {
      const frame = new Promise((resolve) => setTimeout(resolve, SHORTEST_FRAME));
      try {
        await this.poll();
        if (!this.session.isStale) this.clock.advance();
        if (this.session.isStale) await this.refresh();
      } catch (error) {
        notify((error as Error).message, true);
        if (error instanceof Gone) return;
      }
      this.clock.show();
      // A page that is hidden gets no frames, and so asks nothing of the run.
      await frame.then(() => new Promise(requestAnimationFrame));
    }
  }
}

attempt(async () => {
  const [world, history] = await Promise.all([ask<World>("scene"), ask<History>("history")]);
  await new Viewer(new Session(world, history)).run();
})();
