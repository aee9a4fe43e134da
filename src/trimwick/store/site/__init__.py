"""The web app's database: accounts, and what was shown or sent to them. It holds no attempt and no secret."""
