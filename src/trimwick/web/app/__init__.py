"""The web app: routes and templates. What people may do and see is decided in the layers below."""
