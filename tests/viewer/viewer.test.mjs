// The page in Chromium, as a user works it. The program is named by $HOLON.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const { chromium } = createRequire(join(root, "io/viewer/"))("playwright-core");
const holon = process.env.HOLON ?? join(root, "build/holon");
const cwd = mkdtempSync(join(tmpdir(), "holon-viewer-"));
const example = (name) => join(root, "examples", `${name}.yaml`);
const argv = (ranks, words) => (ranks > 1 ? ["mpirun", ["-n", ranks, holon, ...words]] : [holon, words]);
const run = (ranks, ...words) => execFileSync(...argv(ranks, ["run", "--quiet", ...words]), { cwd });
const summary = (folder) => JSON.parse(readFileSync(join(cwd, folder, "summary.json")));

const CORRIDOR = `
name: <img src=x onerror="document.title = 'taken'">
floor: {box: {from: [0, 0], to: [40, 6]}}
time: {steps: 400}
objects: {door: {shape: {box: {from: [34, 0], to: [34.3, 6]}}, open: true}}
regions: {exits: {union: [{box: {from: [0, 0], to: [1, 6]}}, {box: {from: [39, 0], to: [40, 6]}}]}}
types:
  person: {walks: true, senses: {vision: {range: 5}}, goals: [plan: [go_to: exits, do: remove()]]}
start: [{add: {person: 19}, in: {box: {from: [23, 0], to: [27, 4]}}}, {add: {person: 1}, set: {position: [25, 5.3]}}]
`;

const TANK = `
space: {size: [12, 9, 7]}
time: {step: 0.1, steps: 50}
substances:
  dye: {diffusion: 1, spacing: 0.5, start: {in: {box: {from: [0, 0, 0], to: [3, 9, 7]}}, value: 7}}
  salt: {diffusion: 0, spacing: 1, start: 3}
types: {cell: {radius: 0.3}}
start: [{add: {cell: 20}}]
`;

const CHANNEL = `
space: {size: [12, 6]}
time: {step: 0.1, steps: 50}
fluid:
  viscosity: 2
  spacing: 0.5
  openings:
    inlet: {in: {box: {from: [-1, 0], to: [0.1, 6]}}, pressure: 1}
    outlet: {in: {box: {from: [11.9, 0], to: [13, 6]}}, pressure: 0}
types: {cell: {radius: 0.3}}
start: [{add: {cell: 20}}]
`;

let browser;
before(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });
});
after(async () => {
  await browser.close();
  rmSync(cwd, { recursive: true });
});

async function visit(context, ranks, ...words) {
  const child = spawn(...argv(ranks, words), { cwd, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "exit");
  const url = await new Promise((found, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      const told = /address is in (.*)/.exec(line);
      if (told) found(readFileSync(resolve(cwd, told[1]), "utf8").trim());
    });
    ended.then(() => reject(new Error("holon printed no address")));
  });
  const page = await browser.newPage({ viewport: { width: 1100, height: 700 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => dialog.accept());
  context.after(async () => {
    await page.close();
    child.kill();
    await ended;
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  await page.locator("#tally", { hasText: "agents" }).waitFor();
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const reach = (step) => page.locator("#clock", { hasText: new RegExp(`step ${step},`) }).waitFor();
  const post = async (request) =>
    (await fetch(`${url}api`, { method: "POST", body: JSON.stringify(request) })).json();
  return { page, url, ended, press, reach, post };
}

// In the flat view, as it is when the page opens.
async function clickAt(page, [width, height], [x, y]) {
  const box = await page.locator("#stage").boundingBox();
  const scale = Math.min(box.height / height, box.width / width) / 1.06;
  await page.mouse.click(
    box.x + box.width / 2 + (x - width / 2) * scale,
    box.y + box.height / 2 - (y - height / 2) * scale,
  );
}

async function count(page, condition, step) {
  await page.locator("#selected").evaluate((element) => element.replaceChildren());
  await page.getByLabel("Condition").fill(condition);
  await page.getByLabel("Condition").press("Enter");
  return parseInt(await page.locator("#selected", { hasText: `selected at step ${step}.` }).textContent());
}

async function savedPicture(page) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Save picture" }).click(),
  ]);
  return readFileSync(await download.path());
}

test("coagulation plays, and a meta-agent opens as a tree", async (context) => {
  run(2, example("coagulation"), "--out", "clot", "--steps", 900, "--snapshot-every", 150);
  const { page, url, press, reach, post } = await visit(context, 1, "view", "clot");
  await reach(900);
  const last = await savedPicture(page);
  await page.getByLabel("Time").fill("0");
  await reach(0);
  assert.notDeepEqual(await savedPicture(page), last);
  await press("Play");
  await reach(900);
  assert.deepEqual(await savedPicture(page), last);
  assert.equal(await count(page, "true", 900), summary("clot").agents);

  const tops = (await post({ ask: "rows", step: 900, table: "meta_agents", column: "parent", value: 0 }))
    .rows;
  const top = tops.reduce((a, b) => (a.size > b.size ? a : b));
  let member;
  for (
    let meta = top;
    !member;
    [meta] = (
      await post({ ask: "rows", step: 900, table: "meta_agents", column: "parent", value: meta.id })
    ).rows
  )
    [member] = (
      await post({ ask: "rows", step: 900, table: "agents", column: "parent", value: meta.id })
    ).rows;
  await page.getByLabel("Colour").selectOption("meta-agent");
  assert.equal(await count(page, `id == ${member.id}`, 900), 1);
  await press("Inspect one");
  await press("Open its meta-agent");
  assert.equal(
    await page.locator("#tree summary").first().textContent(),
    `body of ${top.size}, confidence ${top.confidence.toFixed(2)}`,
  );
  await page
    .locator("#tree")
    .getByRole("button", { name: new RegExp(` ${member.id}$`) })
    .waitFor();

  assert.equal((await page.goto(new URL("/", url).href)).status(), 403);
});

test("an explosion that is set off in the town is heard, and replays to the same checksum", async (context) => {
  const town = [
    example("town"),
    ..."--set agents=400 --set blocks=6 --set blast_at=9999 --steps 60".split(" "),
  ];
  const { page, ended, press, reach, post } = await visit(
    context,
    2,
    "run",
    ...town,
    "--out",
    "town",
    "--live",
    "--paused",
  );
  await press("Step");
  await reach(1);
  assert.equal(await count(page, "explosion.heard", 1), 0);
  await press("Trigger");
  await clickAt(page, [300, 300], [150, 150]);
  await reach(2);
  await post({ command: "step", steps: 20 });
  await reach(22);
  assert.ok((await count(page, "person where explosion.heard", 22)) > 100);
  await press("Start");
  assert.deepEqual(await ended, [0, null]);

  const { step, event } = JSON.parse(readFileSync(join(cwd, "town/edits.jsonl")));
  assert.ok(step === 1 && Math.hypot(...event.emit.explosion.map((value) => value - 150)) < 1);
  run(3, ...town, "--out", "town-again", "--edits", "town/edits.jsonl");
  assert.equal(summary("town-again").checksum, summary("town").checksum);
});

test("people turn back from a door that is closed", async (context) => {
  writeFileSync(join(cwd, "corridor.yaml"), CORRIDOR);
  const { page, ended, press, reach, post } = await visit(
    context,
    1,
    "run",
    "corridor.yaml",
    "--out",
    "door",
    "--live",
    "--paused",
  );
  assert.match(await page.locator("#name").textContent(), /^<img src=x/);
  assert.equal(await page.locator("img").count(), 0);
  await clickAt(page, [40, 6], [25, 5.3]);
  await page.getByRole("heading", { name: "person 20" }).waitFor();
  await post({ command: "step", steps: 40 });
  await reach(40);
  await page.locator("li.current", { hasText: "go_to: exits" }).waitFor();
  assert.equal(await count(page, "velocity.x > 0.3", 40), 20);
  await press("Save");

  await page.getByLabel("walk.speed").fill("sqrt(-1 - id)");
  await page.getByLabel("walk.speed").press("Enter");
  await page.locator("#notice.refusal", { hasText: "is not a number" }).waitFor();
  await press("Remove");
  await reach(41);
  await press("Load");
  await reach(40);

  await page.getByRole("group", { name: "door" }).getByLabel("open").uncheck();
  await reach(41);
  await post({ command: "step", steps: 59 });
  await reach(100);
  assert.equal(await count(page, "velocity.x < -0.3", 100), 20);
  await press("Start");
  await ended;
  run(2, "corridor.yaml", "--out", "door-again", "--edits", "door/edits.jsonl");
  assert.equal(summary("door-again").checksum, summary("door").checksum);
});

test("a sheet shows the fluid", async (context) => {
  writeFileSync(join(cwd, "channel.yaml"), CHANNEL);
  const { page } = await visit(context, 2, "run", "channel.yaml", "--out", "channel", "--live", "--paused");
  const legend = (text) => page.locator("#legend", { hasText: text }).waitFor();
  await legend(/fluid\.speed/);
  const bySpeed = await savedPicture(page);
  await page.getByLabel("Slice").selectOption("fluid.pressure");
  await legend(/fluid\.pressure/);
  assert.notDeepEqual(await savedPicture(page), bySpeed);
});

test("a substance's sheet follows the cut", async (context) => {
  writeFileSync(join(cwd, "tank.yaml"), TANK);
  const { page } = await visit(context, 1, "run", "tank.yaml", "--out", "tank", "--live", "--paused");
  const legend = (text) => page.locator("#legend", { hasText: text }).waitFor();
  await legend(/dye07$/);
  await page.getByLabel("Cut", { exact: true }).selectOption("x");
  await legend(/dye00$/);
  await page.getByLabel("Depth of the cut").fill("0.1");
  await legend(/dye77$/);
  await page.getByLabel("Slice").selectOption("salt");
  await legend(/salt33$/);
  const coloured = await savedPicture(page);
  await page.getByLabel("Slice").selectOption("none");
  await legend(/cell$/);
  assert.notDeepEqual(await savedPicture(page), coloured);
});
