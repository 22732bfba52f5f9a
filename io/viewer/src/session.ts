// What the parts of the page share: the step that is shown, and the way to ask for another.
import {
  ask,
  command,
  type Edit,
  type History,
  type Moment,
  type Status,
  type When,
  type World,
} from "./api";

const NO_STATUS: Status = { paused: true, step: 0, steps: 0, checkpoint: -1 };

export class Session {
  when: When;
  moment?: Moment;
  status = NO_STATUS;
  isPlaying = false;
  // What is on the page is out of date.
  isStale = true;
  // The model or the past has changed in a way that its count of edits does not tell.
  isRewound = false;

  constructor(
    public world: World,
    public history: History,
  ) {
    this.when = history.live ? null : (history.steps.at(-1) ?? null);
  }

  get canEdit(): boolean {
    return this.history.live && this.when === null;
  }

  go(when: When): void {
    this.when = when;
    this.isStale = true;
  }

  // One who is at the last step of a job follows it as it goes on.
  async catchUp(): Promise<void> {
    const follows = !this.history.live && this.when === (this.history.steps.at(-1) ?? null);
    this.history = await ask<History>("history");
    const last = this.history.steps.at(-1) ?? null;
    if (follows && last !== this.when) this.go(last);
  }

  async command(name: string, details: object = {}): Promise<Status> {
    this.status = await command(name, details);
    this.isRewound ||= name === "load";
    this.go(null);
    return this.status;
  }

  async edit(edit: Edit): Promise<void> {
    if (!this.canEdit) throw new Error("Only the present can be edited; move the slider to its end.");
    await this.command("edit", { edit });
  }

  act(when: string, action: string, type?: string): Promise<void> {
    return this.edit({ event: { for: type, when, do: action } });
  }
}
