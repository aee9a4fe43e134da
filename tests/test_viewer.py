def test_opens(workspace, viewer):
    assert viewer(workspace.project).get("/").status == 200
