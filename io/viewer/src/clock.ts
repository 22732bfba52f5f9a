// The time slider, and the buttons that steer a live run.
import { button, byId, grouped, make, notify, rounded } from "./dom";
import type { Session } from "./session";

export class Clock {
  private readonly slider = make("input", { type: "range", min: "0", ariaLabel: "Time" });
  private readonly reading = make("span", { className: "clock", id: "clock" });
  private readonly play = button("Play", () => this.togglePlay());
  private readonly run = button("Start", () =>
    this.session.command(this.session.status.paused ? "start" : "pause"),
  );

  constructor(private readonly session: Session) {
    this.slider.oninput = () => session.go(session.history.steps[this.slider.valueAsNumber] ?? null);
    byId("time").append(this.play, this.slider, this.reading);
    if (!session.history.live) return;
    byId("controls").append(
      this.run,
      button("Step", () => session.command("step")),
      button("Save", async () =>
        notify(`Saved a checkpoint at step ${grouped((await session.command("save")).checkpoint)}.`),
      ),
      button(
        "Load",
        async () =>
          confirm("Go back to the last checkpoint? Later steps and edits are dropped.") &&
          session.command("load"),
      ),
      button("Save as model", async () => notify(`Saved ${(await session.command("save_model")).saved}`)),
      button(
        "Stop",
        async () =>
          confirm("End the run with a checkpoint? --resume continues it.") && session.command("stop"),
      ),
    );
  }

  // The present is one past the recorded steps.
  private get position(): number {
    const { when, history } = this.session;
    return when === null ? history.steps.length : history.steps.indexOf(when);
  }

  private get end(): number {
    return this.session.history.steps.length - (this.session.history.live ? 0 : 1);
  }

  private togglePlay(): void {
    this.session.isPlaying = !this.session.isPlaying && this.end > 0;
    if (this.end < 1)
      notify(
        "No other step is recorded. Run with --snapshot-every N, or give the model's output some frames.",
      );
    if (this.session.isPlaying && this.position >= this.end) this.session.go(this.session.history.steps[0]);
  }

  advance(): void {
    this.session.isPlaying &&= this.position < this.end;
    if (this.session.isPlaying) this.session.go(this.session.history.steps[this.position + 1] ?? null);
  }

  show(): void {
    const { moment, world, status, isPlaying, canEdit } = this.session;
    this.slider.max = String(Math.max(this.end, 0));
    this.slider.valueAsNumber = this.position;
    this.play.textContent = isPlaying ? "Hold" : "Play";
    this.run.textContent = status.paused ? "Start" : "Pause";
    this.reading.textContent = moment
      ? `${canEdit ? "live, " : ""}step ${grouped(moment.step)}, time ${rounded(moment.step * world.dt)}`
      : "no step is recorded yet";
  }
}
