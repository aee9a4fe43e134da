"""What a command does from start to end: run, import, export, doctor, init, serve and seal."""
