"""The web app's own database: people and what was shown or sent to them. It holds no attempt and no secret."""
