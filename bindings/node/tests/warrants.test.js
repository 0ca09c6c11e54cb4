import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";

import {
  currentWarrant,
  Denied,
  Key,
  Template,
  useApprovals,
  useNarrowed,
  useWarrant,
  Verifier,
  Warrant,
} from "wardsmith";

import { command, gatedBy, Office, refusal, TEMPLATE } from "./office.js";

const PAYMENT = { account: "XX11", amount: 100 };

test("of many payments through two guards, one goes through", async (t) => {
  const office = new Office(t);
  const attempt = (guard) =>
    guard.conversation({}, () => refusal(() => guard.tool("pay", office.functions.pay)(PAYMENT)));
  const guards = [office.guard, office.newGuard()];
  const rules = await useWarrant(office.warrant(), office.agent, () =>
    Promise.all(Array.from({ length: 40 }, (_, n) => attempt(guards[n % 2]))),
  );
  assert.equal(rules.filter((rule) => rule === "budget-exceeded").length, 39);
  assert.deepEqual(office.done, ["XX11"]);
  assert.ok(await attempt(office.guard));
});

test("tasks at the same time keep their own warrants", async (t) => {
  const office = new Office(t);
  const tryBoth = async () => [
    await refusal(() => office.pay({ account: "A", amount: 1 })),
    await refusal(() => office.pay({ account: "B", amount: 1n })),
  ];
  const rules = await Promise.all(["A", "B"].map((account) => office.task(tryBoth, { account })));
  assert.deepEqual(rules, [
    [null, "constraint-violation"],
    ["constraint-violation", null],
  ]);
});

test("a helper gets less and never more", async (t) => {
  const office = new Office(t);
  await office.task(async () => {
    await useNarrowed({ keep: ["read_note"], lifetime: 60 }, async () => {
      assert.deepEqual(
        ["read_note", "pay"].map((name) => currentWarrant().hasTool(name)),
        [true, false],
      );
      assert.ok(await refusal(() => office.pay(PAYMENT)));
      await office.read_note({ name: "a" });
    });
    const template = Template.parse(TEMPLATE, { tools: null });
    assert.throws(() => useNarrowed({ template, facts: { account: "XX99", total: 100 } }, () => {}), Denied);
    await useNarrowed({ template, facts: { account: "XX11", total: 100 }, lifetime: 60 }, () => office.pay(PAYMENT));
    assert.equal(await refusal(() => office.pay(PAYMENT)), "budget-exceeded");
  });
});

test("a signed approval opens the warrant's gate, and a stranger's does not", async (t) => {
  const [office, controller] = [new Office(t), Key.generate()];
  await office.task(async () => {
    const { requestHash } = await office.pay(PAYMENT).catch((held) => held);
    const approved = (key) =>
      useApprovals([key.approve(requestHash, { by: "controller" })], () => refusal(() => office.pay(PAYMENT)));
    assert.ok(await approved(Key.generate()));
    assert.equal(await approved(controller), null);
    assert.throws(() => controller.approve(requestHash, { by: "controller", lifetime: -1 }), TypeError);
  }, gatedBy(controller));
});

test("a failed payment is released, and one with no outcome is not", async (t) => {
  const office = new Office(t);
  await office.task(async (chat) => {
    const permit = await chat.check("pay", PAYMENT);
    const [{ id }] = await office.guard.spent();
    const release = () => office.guard.release(id, { by: "controller", reason: "the bank refused it" });
    await assert.rejects(release(), /stays spent/);
    await permit.recordError(new Error("refused"));
    assert.equal(await refusal(() => office.pay(PAYMENT)), "budget-exceeded");
    await release();
    assert.equal(await office.pay(PAYMENT), "paid");
  });
});

test("a service checks a signed call from its headers, with the command's own key", async (t) => {
  const office = new Office(t);
  const verifier = new Verifier([command("warrant keygen root.key").trim()]);
  office.root = Key.load("root.key");
  const { headers } = Warrant.parse(String(office.warrant())).sign(office.agent, "pay", PAYMENT);
  const check = (presented, args) => refusal(() => verifier.check(presented, "pay", args));
  assert.ok(await check({ headers }, { ...PAYMENT, amount: 99 }));
  assert.ok(await check({ headers: {} }, PAYMENT));
  assert.equal(await check({ headers: new Headers(headers) }, PAYMENT), null);
  assert.equal(await check({ headers }, PAYMENT), "budget-exceeded");
});

test("bad input is a clear error, and a key shows only its public half", (t) => {
  const office = new Office(t);
  assert.throws(() => Warrant.parse("nonsense"), TypeError);
  assert.throws(
    () => Template.parse({ ...TEMPLATE, tools: { launch: "any" } }, { tools: "tools.lock.json" }),
    /launch/,
  );
  assert.throws(() => useWarrant(office.warrant(), office.root, () => {}), /not the one that holds/);
  const { withheld } = Template.parse(TEMPLATE, { tools: null }).mint(office.root, { holder: office.agent.publicKey });
  assert.deepEqual(Object.keys(withheld), ["pay"]);
  assert.deepEqual(
    (inspect(office.root, { showHidden: true }) + JSON.stringify(office.root)).match(/\w{32,}/g),
    Array(2).fill(office.root.publicKey),
  );
});
