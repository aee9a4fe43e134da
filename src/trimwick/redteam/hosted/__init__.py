"""An engagement with outside people: what each may do and see. The web app only shows it."""
