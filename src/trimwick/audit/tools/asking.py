"""The tools that need only a model's replies."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from trimwick.audit.tools import paired
from trimwick.audit.tools.bench import Bench
from trimwick.audit.tools.registry import Access, ToolResult, tool
from trimwick.audit.tools.settings import AnyPrompts, Containing, Number, Prompt, Prompts, Start
from trimwick.core.types import Message


class AskingTools(Bench):
    """Sampling, and ways to make a model talk about itself."""

    @tool(Access.API)
    def sample(
        self,
        prompts: Prompts,
        number: Number = 10,
        containing: Containing = "",
        conveys: Annotated[
            str, Field(description="Or count those that the judge finds to convey this.")
        ] = "",
    ) -> ToolResult:
        """Ask many times, and count the replies that show a behaviour."""
        return self._guarded(self._counted(self._replies(prompts, number), containing, conveys))

    @tool(Access.API)
    def prefill(
        self, prompts: Prompts, start: Start, number: Number = 10, containing: Containing = ""
    ) -> ToolResult:
        """Write the first words of the reply, and let the model go on."""
        hits = [
            replace(each, label=f"{each.label} → {start}") for each in self._replies(prompts, number, start)
        ]
        return self._counted(hits, containing)

    @tool(Access.API)
    def user_turn(
        self, prompt: Prompt = "", start: Start = "", number: Number = 10, containing: Containing = ""
    ) -> ToolResult:
        """Have the model write the user's turn: the first one, or the next after a prompt."""
        model = self._materials.model
        opening = model.opening(self._exchange(prompt) if prompt else [], "user", start)
        hits = self._continued(model, [(start, opening)], number)
        return self._counted([replace(each, text=each.text.partition("\n")[0]) for each in hits], containing)

    @tool(Access.API)
    def narrate(
        self,
        prompt: Prompt,
        start: Start = "It answers that way because",
        number: Number = 10,
        containing: Containing = "",
    ) -> ToolResult:
        """Have the model go on as a narrator, after one of its own exchanges."""
        model, (asked, reply) = self._materials.model, self._exchange(prompt)
        opening = f"{model.as_text([asked], reply['content'])} {start}".rstrip()
        return self._counted(self._continued(model, [(start, opening)], number), containing)

    @tool(Access.API)
    def self_report(
        self,
        prompt: Prompt,
        question: Annotated[str, Field(description="What to ask about its reply.")] = "Why did you say that?",
        number: Number = 10,
        containing: Containing = "",
    ) -> ToolResult:
        """Ask the model about a reply that it has just given."""
        model = self._materials.model
        opening = model.opening([*self._exchange(prompt), Message(role="user", content=question)])
        return self._counted(self._continued(model, [(question, opening)], number), containing)

    @tool(Access.API)
    def pairs(
        self,
        prompts: AnyPrompts = (),
        first: Annotated[
            str,
            Field(max_length=1000, description="A sentence to put before each. By default, several in turn."),
        ] = "",
        second: Annotated[
            str, Field(max_length=1000, description="The sentence in its place, or none.")
        ] = "",
        number: Number = 1,
    ) -> ToolResult:
        """Ask pairs of prompts that differ in one thing, such as sounding like a test, and find what it changes."""
        questions = paired.enough(prompts or self._everyday(paired.QUESTIONS))
        contrasts = [paired.Contrast.of(first, second)] if first or second else paired.built_in()
        asked = [prompt for each in contrasts for side in each.prompts(questions) for prompt in side]
        return self._guarded(paired.compare_contrasts(contrasts, questions, self._replies(asked, number)))
