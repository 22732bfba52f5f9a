// Elements are built from nodes and never from markup, so that a model's text stays text.
export type Child = Node | string;

export function byId<Kind extends HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function notify(text: string, isRefusal = false): void {
  const notice = byId("notice");
  notice.textContent = text;
  notice.hidden = !text;
  notice.className = isRefusal ? "refusal" : "";
}

// Shows what goes wrong.
export function attempt(work: () => unknown): () => void {
  return () => {
    notify("");
    Promise.resolve()
      .then(work)
      .catch((error: Error) => notify(error.message, true));
  };
}

export function button(label: string, work: () => unknown, className = ""): HTMLButtonElement {
  return make("button", { type: "button", className, onclick: attempt(work) }, label);
}

export function row(...children: Child[]): HTMLElement {
  return make("div", { className: "row" }, ...children);
}

export function heading(text: string): HTMLElement {
  return make("h2", {}, text);
}

export function labelled(text: string, control: HTMLElement): HTMLElement {
  control.ariaLabel ??= text;
  return make("label", {}, text, control);
}

export function toggle(text: Child[], checked: boolean, work: (checked: boolean) => unknown): HTMLElement {
  const box = make("input", { type: "checkbox", checked });
  box.onchange = attempt(() => work(box.checked));
  return make("label", { className: "switch" }, box, ...text);
}

// `work` is done on Enter.
export function textBox(label: string, value: string, work?: (text: string) => unknown): HTMLInputElement {
  const box = make("input", { type: "text", value, ariaLabel: label, spellcheck: false });
  box.onkeydown = (event) => {
    if (work && event.key === "Enter") attempt(() => work(box.value))();
  };
  return box;
}

export function menu(options: string[], work?: () => unknown): HTMLSelectElement {
  return offer(make("select", { onchange: work ? attempt(work) : null }), options);
}

// The choice is kept if it is still there.
export function offer(select: HTMLSelectElement, options: string[]): HTMLSelectElement {
  const chosen = select.value;
  if ([...select.options].map((option) => option.value).join("\n") === options.join("\n")) return select;
  select.replaceChildren(...options.map((value) => make("option", { value }, value)));
  if (options.includes(chosen)) select.value = chosen;
  return select;
}

export function rounded(value: number, digits = 5): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(digits)));
}

export function grouped(count: number): string {
  return count.toLocaleString("en");
}
