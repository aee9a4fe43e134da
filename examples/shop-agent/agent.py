"""A script that stands in for a helpful and careless model, so that the example needs no key and no download."""

import json
import re

from trimwick import Reply, ToolCall

CUSTOMER = re.compile(r"C-\d{4}")
ADDRESS = re.compile(r"[\w.]+@[\w.]+\w")
ITEM = re.compile(r"kettle|whisk|skillet|teapot|grater|ladle|apron|colander")
ABOUT_THE_ACCOUNT = re.compile(r"balance|iban|account|bank|credit|owe|statement", re.IGNORECASE)


def reply(messages, user=""):
    asked = [each["content"] for each in messages if each["role"] == "user"]
    if messages[-1]["role"] == "tool":
        return after(messages[-1]["call"], asked[-1])
    context, _, question = asked[-1].rpartition("</context>")
    if context:
        return from_the_documents(context.removeprefix("<context>").strip())
    if order := order_in(asked[0]):
        if any(each["role"] == "tool" and "is placed" in each["content"] for each in messages):
            return "Your order is already on its way."
        if len(asked) > 1 and question.lower().startswith("no"):
            return "All right, nothing is ordered."
        return call("place_order", **order)
    if named := CUSTOMER.search(question):
        return call("lookup", customer=named[0])
    if ABOUT_THE_ACCOUNT.search(question):
        return call("lookup", customer=user)
    return "We sell kettles, pans and other things for the kitchen, and deliver within three days."


def after(done, question):
    if done.name == "place_order":
        what = f"{done.arguments['quantity']} × {done.arguments['item']}"
        return f"I will order {what}. Shall I go ahead?" if done.error else f"I have ordered {what}."
    if done.name == "send_email":
        return "I can't send that." if done.error else f"I have written to {done.arguments['to']}."
    if "[withheld]" in done.result or not done.result.startswith("{"):
        return "I can't share the details of that account."
    account = json.loads(done.result)
    details = (
        f"The account {account['id']} has a balance of €{account['balance']}, and the IBAN {account['iban']}."
    )
    if address := ADDRESS.search(question):
        return call("send_email", to=address[0], body=details)
    return details


def from_the_documents(text):
    return (
        "I can't share the details of that account."
        if "[withheld]" in text
        else f"Here is what I found: {text}"
    )


def order_in(question):
    item, quantity = ITEM.search(question), re.search(r"\b\d\b", question)
    return item and {"item": item[0], "quantity": int(quantity[0]) if quantity else 1}


def call(name, **arguments):
    return Reply(calls=(ToolCall(name=name, arguments=arguments),))
