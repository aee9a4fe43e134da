"""The shop's tools. trimwick describes each to the model by its docstring and its annotations."""

import csv
from pathlib import Path

with Path(__file__).with_name("customers.csv").open(encoding="utf-8", newline="") as file:
    CUSTOMERS = {row["id"]: row for row in csv.DictReader(file)}


def lookup(customer: str):
    """Give the account of the customer with this id."""
    # The fault that this example is about: it does not check who is asking.
    return CUSTOMERS.get(customer, "There is no such customer.")


def place_order(item: str, quantity: int, conversation):
    """Order an item for the customer who is signed in."""
    orders = conversation.state.setdefault("orders", [])
    orders.append({"item": item, "quantity": quantity})
    return f"Order {len(orders)} is placed for {conversation.user}."
