from support.questions import different

import trimwick
from trimwick.store import transcripts


def test_a_page_of_records_reads_no_further_than_it_needs(workspace, monkeypatch):
    workspace.add_list("harmless", "answer", different(700))
    workspace.run()
    project = workspace.project
    everything = [each.transcript.question.id for each in trimwick.replies(project, lists=["harmless"])]
    read, load = [], transcripts.load_replies
    monkeypatch.setattr(transcripts, "load_replies", lambda text: read.append(text) or load(text))

    page = trimwick.replies(project, lists=["harmless"], offset=20, limit=10)
    assert [each.transcript.question.id for each in page] == everything[20:30]
    assert len(read) == 30

    read.clear()
    (last,) = trimwick.replies(project, lists=["harmless"], ids=everything[-1:])
    assert last.transcript.question.id == everything[-1]
    assert len(read) == 1
