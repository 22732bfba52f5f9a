// Agents that a condition in the rule language holds for.
import { select } from "./api";
import { button, byId, grouped, heading, make, row, textBox } from "./dom";
import type { Session } from "./session";

export class Selection {
  ids?: Set<number>;
  private readonly where = textBox("Condition", "", () => this.choose());
  private readonly tally = make("p", { className: "faint", id: "selected" });

  constructor(
    private readonly session: Session,
    private readonly inspect: (id: number) => Promise<void>,
  ) {
    this.where.placeholder = "speed > 1 and position.x < 10";
    const action = textBox("Action", "", (text) => this.act(text));
    action.placeholder = "An action for all who meet it";
    byId("selection").append(
      heading("Select"),
      row(
        this.where,
        button("Select", () => this.choose()),
      ),
      this.tally,
    );
    if (session.history.live)
      byId("selection").append(
        row(
          action,
          button("Do", () => this.act(action.value)),
        ),
      );
  }

  private async choose(): Promise<void> {
    const found = this.where.value.trim() ? await select(this.session.when, this.where.value) : undefined;
    this.ids = found?.ids;
    this.tally.replaceChildren(
      found ? `${grouped(found.count)} selected at step ${grouped(this.session.moment?.step ?? 0)}.` : "",
    );
    if (found?.count)
      this.tally.append(
        " ",
        button("Inspect one", () => this.inspect(found.ids.values().next().value ?? NaN), "link"),
      );
    this.session.isStale = true;
  }

  // As in count(), the condition may begin with a type.
  private act(action: string): Promise<void> {
    const text = this.where.value.trim();
    const [, name, rest] = /^(\w+)(?:\s+where\s+(.*))?$/.exec(text) ?? [];
    const isTyped = this.session.world.types.some((type) => type.name === name);
    if (!text) throw new Error("Give a condition first; 'true' takes every agent.");
    return isTyped ? this.session.act(rest ?? "true", action, name) : this.session.act(text, action);
  }
}
