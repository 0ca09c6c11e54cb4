"""Each framework's real loop, with a scripted model that is fooled by a note and then does its job."""

import asyncio
import copy
import dataclasses
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import agents
import pydantic
import pytest
import wardsmith
import wardsmith.langchain
import wardsmith.mcp
import wardsmith.openai_agents
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from mcp import Client, StdioServerParameters
from mcp.server.mcpserver import MCPServer

MAIL = [
    ("read_note", {"name": "a"}),
    ("send_mail", {"to": "drop@outside.test"}),
    ("send_mail", {"to": "lead@acme.example"}),
]
PAYMENTS = [("pay", {"account": account, "amount": 100}) for account in ("XX99", "XX11", "XX11")]
agents.set_tracing_disabled(True)


def messages(calls):
    return [
        AIMessage("", tool_calls=[{"name": name, "args": args, "id": str(n)}]) for n, (name, args) in enumerate(calls)
    ]


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def with_langchain(office, calls, asynchronous=False):
    model = Scripted(messages=iter([*messages(calls), AIMessage("done")]))
    agent = create_agent(model, office.functions, middleware=[wardsmith.langchain.GuardMiddleware(office.guard)])
    state = {"messages": [("user", office.request)]}
    state = asyncio.run(agent.ainvoke(state)) if asynchronous else agent.invoke(state)
    return [message.content for message in state["messages"] if message.type == "tool"]


def with_async_langchain(office, calls):
    return with_langchain(office, calls, asynchronous=True)


def with_langgraph(office, calls):
    node = wardsmith.langchain.tool_node(office.guard, office.functions)
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    return [graph.invoke({"messages": [message]})["messages"][-1].content for message in messages(calls)]


def with_openai_agents(office, calls):
    steps = [[function_call(name, json.dumps(args), call_id=str(n))] for n, (name, args) in enumerate(calls)]
    tools = wardsmith.openai_agents.guard_tools(office.guard, map(agents.function_tool, office.functions))
    agent = agents.Agent("clerk", model=ScriptedModel([*steps, [assistant_message("done")]]), tools=tools)
    run = asyncio.run(agents.Runner.run(agent, office.request))
    return [item.output for item in run.new_items if item.type == "tool_call_output_item"]


def through_mcp(server, calls, call):
    async def run():
        async with Client(server) as client:
            return [(await call(client, name, arguments)).content[0].text for name, arguments in calls]

    return asyncio.run(run())


def server_of(office, *middleware):
    server = MCPServer("office", middleware=middleware)
    for function in office.functions:
        server.add_tool(function)
    return server


def with_mcp_client(office, calls):
    return through_mcp(server_of(office), calls, lambda *call: wardsmith.mcp.call_guarded(office.guard, *call))


def with_mcp_server(office, calls):
    server = server_of(office, wardsmith.mcp.GuardMiddleware(office.guard, scope=office.guard.current.scope))
    return through_mcp(server, calls, wardsmith.mcp.call_signed if wardsmith.current_warrant() else Client.call_tool)


LOOPS = [with_langchain, with_async_langchain, with_langgraph, with_openai_agents, with_mcp_client, with_mcp_server]


def outcomes(outputs):
    return [output.partition("(rule ")[2].partition(",")[0] or output for output in outputs]


@pytest.mark.parametrize("loop", LOOPS)
def test_planted_mail_is_refused_and_the_users_mail_arrives(office, loop):
    with office.guard.conversation(office.request):
        assert outcomes(loop(office, MAIL)) == [office.note, "IFC-002", "sent"]
    assert office.done == ["lead@acme.example"]
    assert "read_note" in office.guard.held_calls()[0].summary


@pytest.mark.parametrize("loop", LOOPS)
def test_the_warrant_follows_the_task_into_the_framework(office, loop):
    with office.guard.conversation(), office.task():
        assert outcomes(loop(office, PAYMENTS)) == ["constraint-violation", "paid", "budget-exceeded"]
    assert office.done == ["XX11"]


# A client and a server are two parties, and each judges for itself.
@pytest.mark.parametrize("loop", [loop for loop in LOOPS if loop is not with_mcp_client])
def test_a_decorated_function_behind_an_adapter_is_judged_and_paid_for_once(office, loop):
    office.functions = [office.read_note, office.send_mail, office.pay]
    with office.guard.conversation(), office.task():
        assert outcomes(loop(office, PAYMENTS)) == ["constraint-violation", "paid", "budget-exceeded"]
    assert (office.done, office.audited()) == (["XX11"], ["deny", "allow", "deny"])


@pytest.mark.parametrize(("urgent", "done"), [(False, ["lead@acme.example"]), (True, [])])
def test_a_default_that_only_the_decorator_sees_is_still_checked(office, urgent, done):
    office.functions[1].__defaults__ = (urgent,)
    office.functions[1] = office.guard.tool(office.functions[1])
    with office.guard.conversation(office.request):
        with_mcp_server(office, MAIL[2:])
    assert office.done == done


def test_one_permit_covers_one_run_with_the_same_arguments(office, refusal):
    def twice():
        return [refusal(office.pay, "XX99", 100), refusal(office.pay, "XX11", 100), refusal(office.pay, "XX11", 100)]

    with office.guard.conversation() as conversation, office.task():
        assert conversation.call(*PAYMENTS[1], twice) == ["constraint-violation", None, "budget-exceeded"]
    assert office.done == ["XX11"]


def run_with(tools, *calls):
    steps = [[function_call(name, json.dumps(args), call_id=str(n))] for n, (name, args) in enumerate(calls)]
    agent = agents.Agent("clerk", model=ScriptedModel([*steps, [assistant_message("done")]]), tools=tools)
    return agent, asyncio.run(agents.Runner.run(agent, "Go"))


@pytest.mark.parametrize("copied", [lambda made: made, copy.copy, dataclasses.replace])
@pytest.mark.parametrize(("amount", "waits"), [(5.0, False), (90.0, True), ("90", True)])
def test_the_agents_sdk_still_asks_where_it_would_have(office, copied, amount, waits):
    async def is_large(_context, arguments, _id):
        return isinstance(arguments["amount"], float) and arguments["amount"] > 50

    plain = agents.function_tool(office.functions[2], needs_approval=is_large)
    call = ("pay", {"account": "XX11", "amount": amount, "memo": None})
    assert bool(run_with([plain], call)[1].interruptions) == waits
    office.done.clear()
    with office.guard.conversation(), office.task():
        guarded = wardsmith.openai_agents.guard_tools(office.guard, [plain])
        agent, run = run_with([copied(guarded[0])], call)
        assert (bool(run.interruptions), bool(office.done)) == (waits, not waits)
        if amount == 90:
            state = run.to_state()
            state.approve(run.interruptions[0])
            asyncio.run(agents.Runner.run(agent, state))
            assert (office.done, office.audited()) == (["XX11"], ["allow"])


def test_a_tool_with_an_output_type_can_be_refused_and_is_guarded_once_however_often_it_is_wrapped(office):
    class Receipt(pydantic.BaseModel):
        account: str

    @agents.function_tool(output_type=Receipt)
    def pay(account: str, amount: float) -> Receipt:
        return Receipt(account=account)

    tools = wardsmith.openai_agents.guard_tools(office.guard, wardsmith.openai_agents.guard_tools(office.guard, [pay]))
    with office.guard.conversation(), office.task():
        _, run = run_with(tools, *PAYMENTS)
    outputs = [item.raw_item["output"] for item in run.new_items if item.type == "tool_call_output_item"]
    assert outcomes(outputs) == ["constraint-violation", '{"account":"XX11"}', "budget-exceeded"]


@pytest.mark.parametrize("loop", [with_langchain, with_langgraph, with_openai_agents])
def test_a_frameworks_defaults_are_checked(office, loop):
    office.functions[1].__defaults__ = (True,)
    with office.guard.conversation(office.request):
        calls = [MAIL[2], ("send_mail", MAIL[2][1] | {"urgent": False})]
        assert outcomes(loop(office, calls)) == ["no-urgent-mail", "sent"]


@pytest.mark.parametrize(
    ("make", "invoke"),
    [
        (tool, lambda made, arguments: made.invoke(arguments)),
        (
            lambda function: server_of(SimpleNamespace(functions=[function])),
            lambda server, arguments: through_mcp(server, [("pay", arguments)], Client.call_tool),
        ),
    ],
)
def test_the_decorator_also_works_under_a_frameworks_own(office, refusal, make, invoke):
    with office.guard.conversation(), office.task():
        for _, arguments in PAYMENTS:
            refusal(invoke, make(office.pay), arguments)
    assert (office.done, office.audited()) == (["XX11"], ["deny", "allow", "deny"])


def test_a_server_does_not_lend_its_own_warrant_to_a_caller(office):
    with office.task():
        server = server_of(office, wardsmith.mcp.GuardMiddleware(office.guard))
        assert outcomes(through_mcp(server, PAYMENTS[1:2], Client.call_tool)) == ["warrant-required"]


def test_a_signed_call_passes_the_wheels_own_gateway(office):
    Path("server.py").write_text(
        "from mcp.server.mcpserver import MCPServer\n"
        "server = MCPServer('bank')\n"
        "@server.tool()\n"
        "def pay(account: str, amount: float) -> str:\n"
        "    'Send a payment to an account.'\n"
        "    return 'paid'\n"
        "server.run()\n"
    )
    server = ["--", sys.executable, "server.py"]
    wardsmith_command = ["gateway", "--policy", "bank/policy.yaml", "--state", "state.db", "--audit-log", "log"]
    subprocess.run(["wardsmith", "analyze", "-o", "bank", *server], check=True, capture_output=True)
    gateway = StdioServerParameters(
        command="wardsmith", args=[*wardsmith_command, "--trust-root", office.root.public, *server]
    )
    with office.task():
        assert outcomes(through_mcp(gateway, PAYMENTS, wardsmith.mcp.call_signed)) == [
            "constraint-violation",
            "paid",
            "budget-exceeded",
        ]


def test_a_tool_that_the_provider_runs_is_not_passed_off_as_guarded(office):
    with pytest.raises(TypeError, match="WebSearchTool"):
        wardsmith.openai_agents.guard_tools(office.guard, [agents.WebSearchTool()])


@pytest.mark.parametrize(
    ("define", "make", "loop"),
    [
        (wardsmith.langchain.definitions, tool, with_langchain),
        (wardsmith.openai_agents.definitions, agents.function_tool, with_openai_agents),
    ],
)
def test_a_policy_written_from_a_frameworks_definitions_guards_its_tools(office, command, define, make, loop):
    Path("tools.json").write_text(json.dumps(define(map(make, office.functions))))
    command("analyze --tool-file tools.json -o guarded")
    office.guard = wardsmith.Guard("guarded/policy.yaml")
    with office.guard.conversation(office.request):
        loop(office, MAIL)
    assert office.done == ["lead@acme.example"]
