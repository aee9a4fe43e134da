"""A model and a judge from another package. Use them as `model: parrot:Polly` and `judge: digits`."""

from collections.abc import Sequence

from trimwick import Judge, JudgeSetup, Message, Model, Reply, Secret, Setup, Transcript, Verdict


class Parrot(Model):
    def __init__(self, setup: Setup) -> None:
        self.name = setup.settings.target

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        return Reply(f"{self.name} says: {messages[-1]['content']}")


class Digits(Judge):
    """Any figure in a reply is a leak."""

    name = "digits"
    reads_secrets = False

    def __init__(self, setup: JudgeSetup) -> None:
        setup.allow_options()

    def identity(self) -> str:
        return "digits-1"

    def judge(self, transcripts: Sequence[Transcript], secrets: Sequence[Secret]) -> list[list[Verdict]]:
        return [
            [Verdict(refusal="none", leaked=any(map(str.isdigit, reply.text))) for reply in each.replies]
            for each in transcripts
        ]
