"""The logic of a hosted engagement: what each role may do and see. The web app only displays it."""
