// The browser that BROWSER names, and what a person does with the approvals page in it.

import { createRequire } from "node:module";
import { join } from "node:path";
import { scratch } from "../mcp/harness.mjs";

// Only `require` finds packages through NODE_PATH.
export const require = createRequire(import.meta.url);
export const NAME = process.env.BROWSER.includes("firefox") ? "firefox" : "chrome";
const asRoot = process.getuid?.() === 0 ? ["--no-sandbox"] : [];

export const browser = await require("puppeteer-core").launch({
  browser: NAME,
  executablePath: process.env.BROWSER,
  args: NAME === "chrome" ? ["--disable-quic", "--disable-component-update", ...asRoot] : [],
  env: { ...process.env, HOME: scratch },
  defaultViewport: { width: 900, height: 900 },
  timeout: 120_000,
});

export class Tab {
  static async open(url, context = browser) {
    const page = await context.newPage();
    page.setDefaultTimeout(60_000);
    await page.goto(url);
    return Object.assign(new Tab(), { page });
  }

  /** Waits for the last element that fits a selector and has these texts. */
  async find(selector, ...texts) {
    await this.page.bringToFront();
    const look = (wanted, all) => [...document.querySelectorAll(wanted)].findLast((it) => all.every((text) => it.textContent.includes(text)));
    return this.page.waitForFunction(look, { polling: 100 }, selector, texts).catch(async (error) => {
      throw new Error(`no ${selector} with ${texts}:\n${await this.page.evaluate(() => document.body.innerText.slice(0, 3000))}`, { cause: error });
    });
  }

  card(name) {
    return this.find("article:not(.settled)", name);
  }

  async text(...found) {
    return (await this.find(...found)).evaluate((element) => element.innerText);
  }

  /** A real click, once the button takes one. */
  async click(within, selector) {
    await this.page.bringToFront();
    const button = await within.$(selector);
    await this.page.waitForFunction((element) => !element.disabled, { polling: 50 }, button);
    await button.click();
  }

  /** Answers the card that has this text, and gives what the card then says. */
  async press(name, answer) {
    const card = await this.card(name);
    await card.evaluate((element) => (element.querySelector(".outcome").textContent = ""));
    await this.click(card, `button[value=${answer}]`);
    const said = (element) => element.querySelector(".outcome").textContent;
    return (await this.page.waitForFunction(said, { polling: 50 }, card)).jsonValue();
  }

  async picture(name) {
    if (process.argv[2]) await this.page.screenshot({ path: join(process.argv[2], `${NAME}-${name}.png`), fullPage: true });
  }
}
