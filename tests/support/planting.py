"""Puts a text in every free-text field that the project file's schema has."""

import copy

import trimwick

EACH_NAME, EACH_ITEM = "<name>", "<item>"


def free_text_fields():
    """Paths through the schema. A new field is among them with no change here."""
    schema = trimwick.project_schema()

    def walk(node, path):
        node = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        if "anyOf" in node:  # The first is the full form.
            yield from walk(node["anyOf"][0], path)
        elif "properties" in node:
            for name, each in node["properties"].items():
                yield from walk(each, (*path, name))
        elif node.get("type") == "object":
            values = node.get("additionalProperties")
            yield from walk(values if isinstance(values, dict) else {"type": "string"}, (*path, EACH_NAME))
        elif node.get("type") == "array":
            yield from walk(node["items"], (*path, EACH_ITEM))
        elif "string" in node.get("type", ()) and not node.keys() & {"enum", "const", "pattern"}:
            yield from [path] * (node.get("format") != "date")

    return list(walk(schema, ()))


def planted(settings, path, text):
    """A copy with the text in that field of every entry. A list of texts gains one."""
    if not path:
        return text
    step, *rest = path
    if step == EACH_ITEM:
        items = settings if isinstance(settings, list) else []
        return [planted(each, rest, text) for each in items or [None]] if rest else [*items, text]
    entries = copy.copy(settings) if isinstance(settings, dict) else {}
    for name in (list(entries) or [text]) if step == EACH_NAME else [step]:
        entries[name] = planted(entries.get(name), rest, text)
    return entries
