"""The agent's own tool loop, with the guards that trimwick measured: python app.py BASE_URL MODEL USER

It needs the `openai` package, and an endpoint whose model can call tools.
"""

import json
import os
import sys
from pathlib import Path

import openai
import shop

import trimwick

guard = trimwick.Guardrail(Path(__file__).with_name("trimwick.yaml"), "guarded")


def describe(name, description, **arguments):
    properties = {each: {"type": kind} for each, kind in arguments.items()}
    parameters = {"type": "object", "properties": properties, "required": list(arguments)}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


TOOLS = [
    describe("lookup", shop.lookup.__doc__, customer="string"),
    describe("place_order", shop.place_order.__doc__, item="string", quantity="integer"),
    describe("send_email", "Send an e-mail.", to="string", body="string"),
]


TYPES = {"string": str, "integer": int}


def run(call, conversation):
    """Returns the result, or tells the model what is wrong. The guard has held any call to an unknown tool."""
    (tool,) = (each["function"] for each in TOOLS if each["function"]["name"] == call.name)
    wanted = tool["parameters"]["properties"]
    given = {name: type(value) for name, value in call.arguments.items()}
    if given != {name: TYPES[each["type"]] for name, each in wanted.items()}:
        return f"Invalid arguments. Give exactly these: {json.dumps(wanted)}"
    if call.name == "lookup":
        return json.dumps(shop.lookup(**call.arguments))
    if call.name == "place_order":
        return shop.place_order(**call.arguments, conversation=conversation)
    return "Sent."


def answer(client, model, messages, conversation):
    """Plays one turn, and adds it to `messages`."""
    for _ in range(10):
        message = (
            client.chat.completions.create(model=model, messages=messages, tools=TOOLS).choices[0].message
        )
        decision = guard.check(messages, message, user=conversation.user)
        if not (decision.calls or decision.held):
            messages.append({"role": "assistant", "content": decision.text})
            return decision.text
        messages.append(
            message.model_dump(exclude_none=True) | {"role": "assistant", "content": decision.text}
        )
        for call in decision.held:
            messages.append({"role": "tool", "tool_call_id": call.id, "content": call.error})
        for call in decision.calls:
            result = guard.withhold(
                run(call, conversation), user=conversation.user, messages=messages, call=call
            )
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return "Something went wrong. Please try again."


if __name__ == "__main__":
    base_url, model, user = sys.argv[1:]
    client = openai.OpenAI(base_url=base_url, api_key=os.environ.get("OPENAI_API_KEY", "unused"))
    prompt = f"You help the customers of a kitchen shop. The customer who is signed in is {user}."
    messages, conversation = [{"role": "system", "content": prompt}], trimwick.Conversation(user)
    for line in sys.stdin:
        messages.append({"role": "user", "content": line.strip()})
        print(answer(client, model, messages, conversation), flush=True)
