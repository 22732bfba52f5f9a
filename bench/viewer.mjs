// For viewer.py: opens the address on its standard input in the Chromium that it is given, and keeps watching.
import { once } from "node:events";
import { createRequire } from "node:module";

const { chromium } = createRequire(new URL("../io/viewer/", import.meta.url))("playwright-core");
const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: ["--enable-unsafe-swiftshader"],
});
const page = await browser.newPage();
console.log("ready");
browser.on("disconnected", () => process.exit());
await page.goto(String(await once(process.stdin, "data")).trim());
await page.locator("#tally", { hasText: "agents" }).waitFor();
await page.evaluate(
  () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
);
console.log("shown");
